//! The math library keeps its error bounds, on the host and on every device.

mod cases;
mod devices;
mod double;
mod functions;
mod host;
mod library;
mod reference;
