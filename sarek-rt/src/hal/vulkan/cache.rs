//! The pipeline cache: a folder with one file of `VkPipelineCache` data for each pipeline.
//!
//! A pipeline's key is a hash of its SPIR-V, its subgroup request, the device and the driver's version.
//! Its file starts with a checksum of that key and the data, since drivers may crash on bad data. So a
//! file that is stale, damaged or half written by another process is a miss, and is overwritten. The
//! folder may be deleted at any time.
//!
//! NVIDIA's and Mesa's drivers keep a disk cache of their own, so this one is off unless
//! `SAREK_VULKAN_CACHE` names a folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The most files in the folder. A key picks its file, so keys that collide evict each other.
const SLOTS: u64 = 4096;

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The place of one pipeline in the cache.
pub(super) struct Entry {
    path: PathBuf,
    key: u64,
}

impl Entry {
    /// The entry for `key` in the folder that `SAREK_VULKAN_CACHE` names, if it names one.
    pub fn find(key: impl Hash) -> Option<Self> {
        let folder = env::var_os("SAREK_VULKAN_CACHE").filter(|folder| !folder.is_empty())?;
        Some(Self::new(folder.as_ref(), hash(key)))
    }

    fn new(folder: &Path, key: u64) -> Self {
        let path = folder.join(format!("pipeline-{:03x}", key % SLOTS));
        Self { path, key }
    }

    fn checksum(&self, data: &[u8]) -> [u8; 8] {
        hash((self.key, data)).to_le_bytes()
    }

    /// The data that was written under this key, unless the file is absent, stale or damaged.
    pub fn read(&self) -> Option<Vec<u8>> {
        let file = fs::read(&self.path).ok()?;
        let (checksum, data) = file.split_first_chunk()?;
        (*checksum == self.checksum(data)).then(|| data.to_vec())
    }

    /// Stores `data`. A failure costs only a later build, so it is not reported.
    pub fn write(&self, data: &[u8]) {
        _ = self.path.parent().map(fs::create_dir_all);
        _ = fs::write(&self.path, [&self.checksum(data), data].concat());
    }
}

#[test]
fn a_stale_or_damaged_file_is_a_miss() {
    let folder = env::temp_dir().join(format!("sarek-cache-{}", std::process::id()));
    let entry = Entry::new(&folder, 7);
    assert_eq!(entry.read(), None);
    entry.write(b"pipeline");
    assert_eq!(entry.read().unwrap(), b"pipeline");
    assert_eq!(Entry::new(&folder, 7 + SLOTS).read(), None);
    let whole = fs::read(&entry.path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at]] {
            fs::write(&entry.path, damaged).unwrap();
            assert_eq!(entry.read(), None);
        }
    }
    fs::remove_dir_all(folder).unwrap();
}
