//! The hardware's approximations, for single calls in a kernel whose other arithmetic stays exact.

macro_rules! approximations {
    ($($name:ident, $what:literal: |$x:ident| $exact:expr;)*) => {$(
        #[doc = concat!("The GPU's one-instruction approximation of ", $what, ".")]
        ///
        /// Its accuracy is the device's, and it may flush subnormals, as under `fast_math`. The host and
        /// the CPU device call std.
        #[inline]
        pub fn $name($x: f32) -> f32 {
            $exact
        }
    )*};
}

approximations! {
    native_sin, "`x.sin()`": |x| x.sin();
    native_cos, "`x.cos()`": |x| x.cos();
    native_exp2, "`x.exp2()`": |x| x.exp2();
    native_log2, "`x.log2()`": |x| x.log2();
    native_rsqrt, "`1.0 / x.sqrt()`": |x| 1.0 / x.sqrt();
}
