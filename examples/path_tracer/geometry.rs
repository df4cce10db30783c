//! Vectors and rays, with the operator traits that let kernels write `a + b * t`.

pub use space::{Ray, Vec3};

#[sarek::device]
pub mod space {
    use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

    /// A point, a direction, or a colour with red, green and blue in x, y and z.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    impl Vec3 {
        pub const ZERO: Self = Self::new(0.0, 0.0, 0.0);
        pub const ONE: Self = Self::new(1.0, 1.0, 1.0);

        pub const fn new(x: f32, y: f32, z: f32) -> Self {
            Self { x, y, z }
        }

        pub fn dot(self, other: Self) -> f32 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }

        pub fn cross(self, other: Self) -> Self {
            Self {
                x: self.y * other.z - self.z * other.y,
                y: self.z * other.x - self.x * other.z,
                z: self.x * other.y - self.y * other.x,
            }
        }

        pub fn length(self) -> f32 {
            self.dot(self).sqrt()
        }

        pub fn unit(self) -> Self {
            self / self.length()
        }

        /// This direction, mirrored in a surface with the given unit normal.
        pub fn reflect(self, normal: Self) -> Self {
            self - 2.0 * self.dot(normal) * normal
        }

        pub fn lerp(self, other: Self, t: f32) -> Self {
            self + t * (other - self)
        }
    }

    impl Add for Vec3 {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
        }
    }

    impl AddAssign for Vec3 {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    impl Sub for Vec3 {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
        }
    }

    impl Neg for Vec3 {
        type Output = Self;

        fn neg(self) -> Self {
            Self::new(-self.x, -self.y, -self.z)
        }
    }

    /// Component by component, as one colour filters another.
    impl Mul for Vec3 {
        type Output = Self;

        fn mul(self, other: Self) -> Self {
            Self::new(self.x * other.x, self.y * other.y, self.z * other.z)
        }
    }

    impl Mul<Vec3> for f32 {
        type Output = Vec3;

        fn mul(self, vector: Vec3) -> Vec3 {
            Vec3::new(self * vector.x, self * vector.y, self * vector.z)
        }
    }

    impl Div<f32> for Vec3 {
        type Output = Self;

        fn div(self, divisor: f32) -> Self {
            (1.0 / divisor) * self
        }
    }

    #[derive(Clone, Copy)]
    pub struct Ray {
        pub origin: Vec3,
        /// Has length 1.
        pub direction: Vec3,
    }

    impl Ray {
        pub fn new(origin: Vec3, towards: Vec3) -> Self {
            let direction = towards.unit();
            Self { origin, direction }
        }

        pub fn at(&self, distance: f32) -> Vec3 {
            self.origin + distance * self.direction
        }
    }
}
