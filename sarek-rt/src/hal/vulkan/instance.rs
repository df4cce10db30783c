//! Loads Vulkan, and makes the process's one instance, which lasts until the process ends.

use std::ffi::CStr;

use ash::{Entry, Instance, ext, khr, vk};
use once_cell::sync::OnceCell;

use super::{Called, lavapipe, validation};
use crate::base::{Error, Result};

/// Where the loader may be, if ash's one name fails. macOS searches neither the SDK's folder nor
/// Homebrew's, and MoltenVK serves as a loader too.
const OTHER_LOADERS: &[&str] = match cfg!(target_vendor = "apple") {
    true => &[
        "libvulkan.1.dylib",
        "/usr/local/lib/libvulkan.1.dylib",
        "/opt/homebrew/lib/libvulkan.1.dylib",
        "libMoltenVK.dylib",
        "/usr/local/lib/libMoltenVK.dylib",
        "/opt/homebrew/lib/libMoltenVK.dylib",
    ],
    false => &[],
};

pub(super) struct Loader {
    pub entry: Entry,
    pub instance: Instance,
}

/// The instance, or why there is none.
pub(super) fn loader() -> Result<&'static Loader, String> {
    static LOADER: OnceCell<Loader> = OnceCell::new();
    LOADER.get_or_try_init(|| {
        lavapipe::limit_width();
        // SAFETY: the system's loader is trusted, and is never unloaded once it has an instance.
        let entry = unsafe {
            let load = |path: &&str| Entry::load_from(path).ok();
            Entry::load().or_else(|error| OTHER_LOADERS.iter().find_map(load).ok_or(error))
        };
        let entry = entry.map_err(|error| {
            format!("the Vulkan loader did not load ({error}); install a Vulkan driver and loader")
        })?;
        let instance = create(&entry).map_err(|error| match error {
            Error::NoDevice(reason) => reason,
            other => other.to_string(),
        })?;
        Ok(Loader { entry, instance })
    })
}

pub(super) fn lists(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    let mut names = extensions.iter().map(|each| each.extension_name_as_c_str());
    names.any(|each| each == Ok(name))
}

fn create(entry: &Entry) -> Result<Instance> {
    // SAFETY: this query has no precondition.
    let version = unsafe { entry.try_enumerate_instance_version() };
    let version = version.called("vkEnumerateInstanceVersion")?;
    if version.is_none_or(|version| version < vk::API_VERSION_1_2) {
        let why = "the Vulkan loader is older than version 1.2; update it";
        return Err(Error::NoDevice(why.into()));
    }
    let application = vk::ApplicationInfo::default()
        .engine_name(c"Sarek")
        .api_version(vk::API_VERSION_1_2);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    let offered = extensions_of(entry, None)?;
    let mut extensions = vec![];
    let mut settings = vec![];
    if lists(&offered, khr::portability_enumeration::NAME) {
        extensions.push(khr::portability_enumeration::NAME);
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    // MoltenVK may otherwise build every shader with Metal's fast math, which rounds as it likes.
    if cfg!(target_vendor = "apple") && lists(&offered, ext::layer_settings::NAME) {
        let name = c"MVK_CONFIG_FAST_MATH_ENABLED";
        let kind = vk::LayerSettingTypeEXT::INT32;
        settings.push(setting(c"MoltenVK", name, kind, &0));
    }
    match validation::is_wanted()? {
        true => validation::create(entry, info, extensions, settings),
        false => instantiate(entry, info, extensions, &settings),
    }
}

/// A layer's setting whose value is one word.
pub(super) fn setting(
    layer: &'static CStr,
    name: &'static CStr,
    kind: vk::LayerSettingTypeEXT,
    value: &'static u32,
) -> vk::LayerSettingEXT<'static> {
    // ash's own setter counts bytes, where Vulkan counts values.
    let setting = vk::LayerSettingEXT {
        value_count: 1,
        p_values: std::ptr::from_ref(value).cast(),
        ..Default::default()
    };
    setting.layer_name(layer).setting_name(name).ty(kind)
}

pub(super) fn extensions_of(
    entry: &Entry,
    layer: Option<&CStr>,
) -> Result<Vec<vk::ExtensionProperties>> {
    // SAFETY: this query has no precondition.
    match unsafe { entry.enumerate_instance_extension_properties(layer) } {
        Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => Err(validation::no_layer()),
        other => other.called("vkEnumerateInstanceExtensionProperties"),
    }
}

pub(super) fn instantiate(
    entry: &Entry,
    info: vk::InstanceCreateInfo<'_>,
    mut extensions: Vec<&CStr>,
    settings: &[vk::LayerSettingEXT<'_>],
) -> Result<Instance> {
    let mut chained = vk::LayerSettingsCreateInfoEXT::default().settings(settings);
    let mut info = info;
    if !settings.is_empty() {
        extensions.push(ext::layer_settings::NAME);
        info = info.push_next(&mut chained);
    }
    let extensions = Vec::from_iter(extensions.into_iter().map(CStr::as_ptr));
    let info = info.enabled_extension_names(&extensions);
    // SAFETY: `info` borrows everything that it points to, or points to constants.
    match unsafe { entry.create_instance(&info, None) } {
        Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => Err(Error::NoDevice(
            "the Vulkan loader found no driver; install your GPU's, or Mesa's lavapipe".into(),
        )),
        Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => Err(validation::no_layer()),
        other => other.called("vkCreateInstance"),
    }
}
