//! Ordinary kernels in hard conditions, on every device found. Each case must end in the right
//! answer or a clear error, and never in a hang, a crash or a leak.

#[cfg(target_os = "linux")]
mod absent;
#[path = "../common/child.rs"]
mod child;
#[path = "../common/devices.rs"]
mod devices;
mod exits;
mod fault_delivery;
mod faults;
mod grids;
mod harness;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod lavapipe;
mod lifetimes;
#[cfg(target_os = "linux")]
mod memory;
mod sizes;
mod spins;
mod threads;
mod unsynced;
mod wrong_device;
