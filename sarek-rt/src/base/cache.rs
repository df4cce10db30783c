//! A disposable cache on disk: a folder with one small file for each key. It holds Vulkan's pipelines and
//! the tuner's winners.
//!
//! A file starts with a checksum of its key and its data. So a file that is stale, damaged or half
//! written by another process is a miss, and is overwritten. The folder may be deleted at any time.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// The most files of one kind in a folder. A key picks its file, so keys that collide evict each other.
const SLOTS: u64 = 4096;

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The place of one key in a cache.
pub struct CacheEntry {
    path: PathBuf,
    key: u64,
}

impl CacheEntry {
    /// The entry for `key` in `folder`. `kind` starts the file's name.
    pub fn new(folder: &Path, kind: &str, key: impl Hash) -> Self {
        let key = hash(key);
        let path = folder.join(format!("{kind}-{:03x}", key % SLOTS));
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

    /// Stores `data`. A failure costs only a later miss, so it is not reported.
    pub fn write(&self, data: &[u8]) {
        _ = self.path.parent().map(fs::create_dir_all);
        _ = fs::write(&self.path, [&self.checksum(data), data].concat());
    }
}

#[test]
fn a_stale_or_damaged_file_is_a_miss() {
    let folder = std::env::temp_dir().join(format!("sarek-cache-{}", std::process::id()));
    let entry = CacheEntry::new(&folder, "test", 7);
    assert_eq!(entry.read(), None);
    entry.write(b"pipeline");
    assert_eq!(entry.read().unwrap(), b"pipeline");
    let colliding = CacheEntry {
        path: entry.path.clone(),
        key: entry.key ^ SLOTS,
    };
    assert_eq!(colliding.read(), None);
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
