//! What differs under MoltenVK, which translates each shader to Metal source with SPIRV-Cross.

use sarek_core::target::Target;

/// What a kernel with a fence is said to need.
pub(super) const FENCES: &str = "fences (macOS 15 with MoltenVK 1.4, or later)";

/// The file in which macOS states its version.
const SYSTEM_VERSION: &str = "/System/Library/CoreServices/SystemVersion.plist";

/// A device whose driver is MoltenVK.
#[derive(Clone, Copy)]
pub(super) struct Metal {
    /// Whether a fence stays a fence. That takes Metal 3.2 and a translator that uses it. Otherwise
    /// it becomes a barrier, which orders nothing between blocks, and which every thread must reach.
    pub has_fences: bool,
}

impl Metal {
    /// Describes this machine's Metal, given MoltenVK's version, such as `1.4.0`.
    pub fn new(driver_version: &str) -> Self {
        let system = std::fs::read_to_string(SYSTEM_VERSION).unwrap_or_default();
        Self::of(driver_version, &system)
    }

    fn of(driver_version: &str, system_plist: &str) -> Self {
        let system_version = (system_plist.split_once("<key>ProductVersion</key>"))
            .and_then(|(_, rest)| rest.split_once("<string>"))
            .map_or("", |(_, rest)| rest);
        Self {
            has_fences: version(driver_version) >= [1, 4] && version(system_version) >= [15, 0],
        }
    }

    /// What the probe found, with the rewriting that Metal may do once `NoContraction` is gone. It
    /// fuses only within a statement, so a probe could miss that.
    pub fn target(self, mut probed: Target) -> Target {
        probed.driver.floats.f32.rewrites = true;
        probed
    }
}

/// The major and minor version that `text` starts with. A missing number is zero.
fn version(text: &str) -> [u32; 2] {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit());
    [(); 2].map(|()| numbers.next().map_or(0, |it| it.parse().unwrap_or(0)))
}

#[test]
fn fences_need_a_new_system_and_a_new_driver() {
    let has_fences = |driver, system| {
        let plist = format!("<key>ProductVersion</key>\n\t<string>{system}</string>");
        Metal::of(driver, &plist).has_fences
    };
    assert!(has_fences("1.4.0", "15.0") && has_fences("1.10.2", "26.1"));
    assert!(!has_fences("1.3.0", "15.5") && !has_fences("1.4.1", "14.7.2"));
    assert!(!has_fences("", "15.0") && !Metal::of("1.4.0", "").has_fences);
}
