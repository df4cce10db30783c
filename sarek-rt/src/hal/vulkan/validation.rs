//! Enables the validation layer, and keeps its messages for the next wait.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;

use ash::{Entry, Instance, ext, vk};

use super::Called;
use super::instance::{extensions_of, instantiate, lists, setting};
use crate::base::{Error, Result, env, lock};

const VARIABLE: &str = "SAREK_VULKAN_VALIDATION";
const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// The most messages that are kept between two syncs.
const MAX_COMPLAINTS: usize = 16;

static COMPLAINTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(super) fn is_wanted() -> Result<bool> {
    env::read(VARIABLE).map(Option::unwrap_or_default)
}

/// Fails if the validation layer has said anything since this was last called.
pub(super) fn check() -> Result<()> {
    let mut complaints = lock(&COMPLAINTS);
    if complaints.is_empty() {
        return Ok(());
    }
    Err(Error::Validation(std::mem::take(&mut complaints)))
}

pub(super) fn no_layer() -> Error {
    Error::NoDevice(format!(
        "{VARIABLE} is set, but the layer {LAYER:?} is not installed"
    ))
}

/// Makes an instance with the layer. `settings` are for other layers.
pub(super) fn create(
    entry: &Entry,
    info: vk::InstanceCreateInfo<'_>,
    mut extensions: Vec<&CStr>,
    mut settings: Vec<vk::LayerSettingEXT<'_>>,
) -> Result<Instance> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
    };

    let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::GENERAL | Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(on_message));
    // Without the second setting, synchronization validation ignores what shaders touch. Without the
    // third, ten false alarms would silence the true ones of their kind.
    let own = [
        (c"validate_sync", &vk::TRUE),
        (c"syncval_shader_accesses_heuristic", &vk::TRUE),
        (c"enable_message_limit", &vk::FALSE),
    ];
    let kind = vk::LayerSettingTypeEXT::BOOL32;
    let enables = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&enables);

    let layers = [LAYER.as_ptr()];
    let mut during_creation = messenger;
    let mut info = info
        .enabled_layer_names(&layers)
        .push_next(&mut during_creation);
    extensions.push(ext::debug_utils::NAME);
    let offered = extensions_of(entry, Some(LAYER))?;
    if lists(&offered, ext::layer_settings::NAME) {
        settings.extend(own.map(|(name, value)| setting(LAYER, name, kind, value)));
    } else {
        extensions.push(ext::validation_features::NAME);
        info = info.push_next(&mut features);
    }
    let instance = instantiate(entry, info, extensions, &settings)?;
    let debug = ext::debug_utils::Instance::new(entry, &instance);
    // SAFETY: the extension is enabled, and the callback needs no state.
    unsafe { debug.create_debug_utils_messenger(&messenger, None) }
        .called("vkCreateDebugUtilsMessengerEXT")?;
    Ok(instance)
}

unsafe extern "system" fn on_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, whose strings are null or live during the call.
    let texts = unsafe {
        [
            (*data).message_id_name_as_c_str(),
            (*data).message_as_c_str(),
        ]
    };
    let mut complaints = lock(&COMPLAINTS);
    let [id, text] = texts.map(|text| text.unwrap_or_default().to_string_lossy());
    // The loader uses the same channel for remarks about how drivers are installed. The layer takes a
    // buffer that only matrices reach for an image whose layout changes, and Sarek has no images.
    let is_false = id == "Loader Message"
        || (id.starts_with("SYNC-HAZARD") && text.contains("but layout transition"));
    if !is_false && complaints.len() < MAX_COMPLAINTS {
        complaints.push(format!("{id}: {text}"));
    }
    vk::FALSE
}
