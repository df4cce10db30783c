//! Sarek's attributes.
