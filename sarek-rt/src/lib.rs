//! Sarek's runtime.
