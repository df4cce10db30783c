//! Moves particles along their velocities, stored as an array of structs and as one array for each
//! field.

use sarek::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Particle {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub mass: f32,
    pub vx: f32,
    pub vy: f32,
    pub vz: f32,
    pub charge: f32,
}

#[device]
pub fn advance(p: &mut Particle, dt: f32) {
    p.x = p.vx.mul_add(dt, p.x);
    p.y = p.vy.mul_add(dt, p.y);
    p.z = p.vz.mul_add(dt, p.z);
}

#[kernel]
pub fn particles_aos(dt: f32, particles: &mut [Particle]) {
    let i = global_id().x;
    if i < particles.len() {
        advance(&mut particles[i], dt);
    }
}

#[kernel]
pub fn particles_soa(dt: f32, #[soa] particles: &mut [Particle]) {
    let i = global_id().x;
    if i < particles.len() {
        advance(&mut particles[i], dt);
    }
}
