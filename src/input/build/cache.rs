//! Build results on disk, keyed by a digest of all their inputs. Any error in the cache is treated as a miss.

use crate::text::digest;
use std::fs::{DirBuilder, File, Metadata};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

const MOST_BYTES: u64 = 256 << 20;
const CHECKSUM_DIGITS: usize = 32;
/// An entry's time of use need be no more exact than this, which saves most runs a write for each entry.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

pub struct Cache {
    /// `None` if there is no usable cache folder.
    folder: Option<PathBuf>,
    has_grown: AtomicBool,
}

/// git cannot give a file this mode, so a cache inside the work tree cannot be filled by a pull request.
fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o077 == 0
}

impl Cache {
    pub fn of_user() -> Cache {
        let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = variable("HOME").filter(|home| home.is_dir());
        Cache::in_folder(variable("XDG_CACHE_HOME").or(home.map(|home| home.join(".cache"))).map(|it| it.join("tsk8s")))
    }

    fn in_folder(folder: Option<PathBuf>) -> Cache {
        Cache { folder, has_grown: AtomicBool::new(false) }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The path includes the version of tsk8s, since another version may keep other parts of an object.
    fn path_of(&self, key: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(digest(format!("{} {key}", env!("CARGO_PKG_VERSION")), 40)))
    }

    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let mut file = File::open(self.path_of(key)?).ok()?;
        let metadata = file.metadata().ok().filter(|it| it.is_file() && is_private(it))?;
        let mut checksum = Vec::new();
        file.read_to_end(&mut checksum).ok()?;
        let body = checksum.split_off(CHECKSUM_DIGITS.min(checksum.len()));
        if checksum != digest(&body, CHECKSUM_DIGITS).as_bytes() {
            return None;
        }
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > USE_RESOLUTION) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(body)
    }

    pub fn put(&self, key: &str, body: &[u8]) {
        let (Some(folder), Some(path)) = (&self.folder, self.path_of(key)) else { return };
        let write = || -> std::io::Result<()> {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            // A temporary file is private, and another run never sees half of it.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(digest(body, CHECKSUM_DIGITS).as_bytes())?;
            file.write_all(body)?;
            file.persist(path)?;
            Ok(())
        };
        match write() {
            Ok(()) => self.has_grown.store(true, Ordering::Relaxed),
            Err(error) => tracing::debug!("cannot write to {}: {error}", folder.display()),
        }
    }

    pub fn trim(&self) {
        self.trim_to(MOST_BYTES);
    }

    /// Removes what was used longest ago.
    fn trim_to(&self, most_bytes: u64) {
        let Some(folder) = self.folder.as_ref().filter(|_| self.has_grown.load(Ordering::Relaxed)) else { return };
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_ours = name.starts_with(".tmp") || (name.len() == 40 && name.bytes().all(|c| c.is_ascii_hexdigit()));
            if let Some(metadata) = entry.metadata().ok().filter(|it| is_ours && it.is_file()) {
                entries.push((metadata.modified().ok(), metadata.len().max(metadata.blocks() * 512), entry.path()));
            }
        }
        entries.sort();
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in entries {
            if total <= most_bytes {
                break;
            }
            let _ = std::fs::remove_file(path);
            total -= size;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    fn cache() -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::in_folder(Some(folder.path().join("tsk8s")));
        (folder, cache)
    }

    #[test]
    fn an_entry_that_is_damaged_or_that_others_could_have_written_is_a_miss() {
        let (_folder, cache) = cache();
        let path = cache.path_of("key").unwrap();
        cache.put("key", b"body");
        assert_eq!(cache.get("key").unwrap(), b"body");
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o644)).unwrap();
        assert_eq!(cache.get("key"), None);
        cache.put("key", b"body");
        File::options().append(true).open(&path).unwrap().write_all(b"more").unwrap();
        assert_eq!(cache.get("key"), None);
    }

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        let (_folder, cache) = cache();
        for (key, days) in [("used again", 3), ("old", 2), ("new", 1)] {
            cache.put(key, &[0; 100_000]);
            let written = SystemTime::now() - Duration::from_secs(days * 86_400);
            File::open(cache.path_of(key).unwrap()).unwrap().set_modified(written).unwrap();
        }
        cache.get("used again").unwrap();
        cache.trim_to(250_000);
        assert_eq!(["used again", "old", "new"].map(|key| cache.get(key).is_some()), [true, false, true]);
    }
}
