//! The lengths for which std gives arrays `Default`.

/// Holds for `[(); N]` with such a length.
trait FromOneTo32 {}

impl FromOneTo32 for [(); 1] {}
impl FromOneTo32 for [(); 2] {}
impl FromOneTo32 for [(); 3] {}
impl FromOneTo32 for [(); 4] {}
impl FromOneTo32 for [(); 5] {}
impl FromOneTo32 for [(); 6] {}
impl FromOneTo32 for [(); 7] {}
impl FromOneTo32 for [(); 8] {}
impl FromOneTo32 for [(); 9] {}
impl FromOneTo32 for [(); 10] {}
impl FromOneTo32 for [(); 11] {}
impl FromOneTo32 for [(); 12] {}
impl FromOneTo32 for [(); 13] {}
impl FromOneTo32 for [(); 14] {}
impl FromOneTo32 for [(); 15] {}
impl FromOneTo32 for [(); 16] {}
impl FromOneTo32 for [(); 17] {}
impl FromOneTo32 for [(); 18] {}
impl FromOneTo32 for [(); 19] {}
impl FromOneTo32 for [(); 20] {}
impl FromOneTo32 for [(); 21] {}
impl FromOneTo32 for [(); 22] {}
impl FromOneTo32 for [(); 23] {}
impl FromOneTo32 for [(); 24] {}
impl FromOneTo32 for [(); 25] {}
impl FromOneTo32 for [(); 26] {}
impl FromOneTo32 for [(); 27] {}
impl FromOneTo32 for [(); 28] {}
impl FromOneTo32 for [(); 29] {}
impl FromOneTo32 for [(); 30] {}
impl FromOneTo32 for [(); 31] {}
impl FromOneTo32 for [(); 32] {}
