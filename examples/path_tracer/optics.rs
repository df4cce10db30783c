//! The camera, ray-sphere intersection and materials. `radiance` follows one path through the scene.

pub use light::{Camera, Material, Sphere, radiance};

#[sarek::device]
pub mod light {
    use std::f32::consts::TAU;

    use rng::Rng;

    use crate::geometry::{Ray, Vec3};

    const MAX_BOUNCES: u32 = 12;

    /// A ray ignores hits nearer than this, which are the surface that it has just left.
    const NEAREST: f32 = 2e-3;

    #[derive(Clone, Copy)]
    pub enum Material {
        Matte(Vec3),
        Metal { tint: Vec3, roughness: f32 },
        Glass { index: f32 },
        Lamp(Vec3),
    }

    impl Material {
        /// The direction that a ray takes from a hit, and the colour that filters it, unless the
        /// surface absorbs it.
        fn scatter(&self, incoming: Vec3, hit: &Hit, rng: &mut Rng) -> Option<(Vec3, Vec3)> {
            match *self {
                // Just under 1, so that the sum is never zero.
                Self::Matte(colour) => Some((hit.normal + 0.999 * on_sphere(rng), colour)),
                Self::Metal { tint, roughness } => {
                    let outgoing = incoming.reflect(hit.normal) + roughness * on_sphere(rng);
                    (outgoing.dot(hit.normal) > 0.0).then_some((outgoing, tint))
                }
                Self::Glass { index } => {
                    let ratio = if hit.from_outside { 1.0 / index } else { index };
                    let cosine = -incoming.dot(hit.normal);
                    let outgoing = match refract(incoming, hit.normal, ratio) {
                        Some(bent) if rng.unit() >= reflectance(cosine, ratio) => bent,
                        _ => incoming.reflect(hit.normal),
                    };
                    Some((outgoing, Vec3::ONE))
                }
                Self::Lamp(_) => None,
            }
        }
    }

    /// Snell's law. There is no answer where the light is all reflected.
    fn refract(incoming: Vec3, normal: Vec3, ratio: f32) -> Option<Vec3> {
        let across = ratio * (incoming - incoming.dot(normal) * normal);
        let along = 1.0 - across.dot(across);
        (along >= 0.0).then(|| across - along.sqrt() * normal)
    }

    /// Schlick's approximation of the share of light that glass reflects.
    fn reflectance(cosine: f32, ratio: f32) -> f32 {
        let head_on = ((1.0 - ratio) / (1.0 + ratio)).powi(2);
        head_on + (1.0 - head_on) * (1.0 - cosine).powi(5)
    }

    fn on_circle(radius: f32, rng: &mut Rng) -> (f32, f32) {
        let angle = TAU * rng.unit();
        (radius * angle.cos(), radius * angle.sin())
    }

    fn on_sphere(rng: &mut Rng) -> Vec3 {
        let z = rng.within(-1.0..1.0);
        let (x, y) = on_circle((1.0 - z * z).sqrt(), rng);
        Vec3 { x, y, z }
    }

    #[derive(Clone, Copy)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
        pub material: Material,
    }

    impl Sphere {
        /// How far along the ray it is first met.
        fn distance(&self, ray: &Ray) -> Option<f32> {
            let offset = self.centre - ray.origin;
            let middle = offset.dot(ray.direction);
            let miss = offset - middle * ray.direction;
            let squared = self.radius * self.radius - miss.dot(miss);
            if squared < 0.0 {
                return None;
            }
            let half = squared.sqrt();
            [middle - half, middle + half]
                .into_iter()
                .find(|&distance| distance > NEAREST)
        }
    }

    struct Hit {
        point: Vec3,
        /// Faces the ray.
        normal: Vec3,
        from_outside: bool,
        material: Material,
    }

    fn first_hit(ray: &Ray, spheres: &[Sphere]) -> Option<Hit> {
        let (index, distance) = spheres
            .iter()
            .enumerate()
            .filter_map(|(index, sphere)| Some((index, sphere.distance(ray)?)))
            .reduce(|best, next| if next.1 < best.1 { next } else { best })?;
        let Sphere {
            centre, material, ..
        } = spheres[index];
        let point = ray.at(distance);
        let outward = (point - centre).unit();
        let from_outside = ray.direction.dot(outward) < 0.0;
        let normal = if from_outside { outward } else { -outward };
        Some(Hit {
            point,
            normal,
            from_outside,
            material,
        })
    }

    fn sky(direction: Vec3) -> Vec3 {
        let (horizon, zenith) = (Vec3::new(1.0, 0.78, 0.6), Vec3::new(0.25, 0.42, 0.8));
        horizon.lerp(zenith, direction.y.clamp(0.0, 1.0).sqrt())
    }

    /// One random estimate of the light that arrives along a ray.
    pub fn radiance(mut ray: Ray, spheres: &[Sphere], rng: &mut Rng) -> Vec3 {
        let mut filter = Vec3::ONE;
        for _ in 0..MAX_BOUNCES {
            let Some(hit) = first_hit(&ray, spheres) else {
                return filter * sky(ray.direction);
            };
            if let Material::Lamp(glow) = hit.material {
                return filter * glow;
            }
            let Some((direction, colour)) = hit.material.scatter(ray.direction, &hit, rng) else {
                break;
            };
            filter = filter * colour;
            ray = Ray::new(hit.point, direction);
        }
        Vec3::ZERO
    }

    /// A thin lens, which is sharp at the distance of what it looks at.
    #[derive(Clone, Copy)]
    pub struct Camera {
        eye: Vec3,
        target: Vec3,
        right: Vec3,
        up: Vec3,
        /// Half the height of what is seen, at the target.
        reach: f32,
        aperture: f32,
    }

    impl Camera {
        pub fn new(eye: Vec3, target: Vec3, reach: f32, aperture: f32) -> Self {
            let forward = (target - eye).unit();
            let right = forward.cross(Vec3::new(0.0, 1.0, 0.0)).unit();
            let up = right.cross(forward);
            Self {
                eye,
                target,
                right,
                up,
                reach,
                aperture,
            }
        }

        /// A ray through a point of the picture, where `y` is -1 at the bottom and 1 at the top.
        pub fn ray(&self, x: f32, y: f32, rng: &mut Rng) -> Ray {
            let (dx, dy) = on_circle(self.aperture * rng.unit().sqrt(), rng);
            let origin = self.eye + dx * self.right + dy * self.up;
            let focus = self.target + self.reach * (x * self.right + y * self.up);
            Ray::new(origin, focus - origin)
        }
    }
}
