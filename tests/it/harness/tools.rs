//! Finds the programs that tests need, and installs the control plane's.

use super::process::Ran;
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.6.5";
const CONTROL_PLANE: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kubectl", "etcd"];

/// For tsk8s, which builds with kubectl if there is no kustomize.
pub fn path_with_kubectl() -> OsString {
    let kubectl = PathBuf::from(command("kubectl").get_program());
    env::join_paths(env::split_paths(&path()).chain(kubectl.parent().map(Path::to_owned))).unwrap()
}

/// PATH, with the places where distributions keep the firewall's tools.
pub fn path() -> OsString {
    let held = env::var_os("PATH").unwrap_or_default();
    env::join_paths(env::split_paths(&held).chain(["/usr/sbin".into(), "/sbin".into()])).unwrap()
}

fn find(name: &str) -> Option<PathBuf> {
    let assets = env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let folders = env::join_paths(assets.into_iter().chain(env::split_paths(&path()))).unwrap();
    which::which_in_global(name, Some(folders)).unwrap().next()
}

pub fn command(name: &str) -> Command {
    static INSTALLED: LazyLock<PathBuf> = LazyLock::new(install);
    let installed = || CONTROL_PLANE.contains(&name).then(|| INSTALLED.join(name));
    let program = find(name).or_else(installed);
    let mut command = Command::new(program.unwrap_or_else(|| panic!("{name} is not on PATH; .ci/run installs it")));
    command.env("PATH", path());
    command
}

fn install() -> PathBuf {
    let home = || Path::new(&env::var_os("HOME").expect("HOME is not set")).join(".cache");
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("tsk8s-tests");
    let prefix = cache.join(format!("kubernetes-{KUBERNETES}"));
    let (bin, done) = (prefix.join("bin"), prefix.join("complete"));
    fs::create_dir_all(&cache).unwrap();
    let lock = fs::File::create(cache.join("lock")).unwrap();
    lock.lock().unwrap();
    if !done.exists() {
        let _ = fs::remove_dir_all(&prefix);
        match ["micromamba", "mamba", "conda"].into_iter().find_map(find) {
            Some(conda) => {
                let mut create = Command::new(conda);
                create.args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]);
                let kubernetes = ["server", "client"].map(|part| format!("kubernetes-{part}={KUBERNETES}"));
                Ran::of(create.arg(&prefix).args(kubernetes).arg("etcd")).succeeded();
            }
            None => download_releases(&bin),
        }
        fs::write(done, "").unwrap();
    }
    bin
}

fn download(url: &str) -> Vec<u8> {
    let output = command("curl").args(["--fail", "--silent", "--location", url]).output().unwrap();
    let fix = "install micromamba, or set KUBEBUILDER_ASSETS to a folder with";
    assert!(output.status.success(), "cannot download {url}; {fix} {CONTROL_PLANE:?}");
    output.stdout
}

fn save_verified(url: &str, checksums: &str, file: &Path) {
    let content = download(url);
    let digest: String = Sha256::digest(&content).iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(String::from_utf8_lossy(&download(checksums)).contains(&digest), "{url} fails its checksum");
    fs::write(file, content).unwrap();
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

fn download_releases(bin: &Path) {
    assert_eq!(env::consts::OS, "linux", "set KUBEBUILDER_ASSETS to a folder with {CONTROL_PLANE:?}");
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    fs::create_dir_all(bin).unwrap();
    for name in &CONTROL_PLANE[..3] {
        let url = format!("https://dl.k8s.io/release/v{KUBERNETES}/bin/linux/{arch}/{name}");
        save_verified(&url, &format!("{url}.sha256"), &bin.join(name));
    }
    let release = format!("https://github.com/etcd-io/etcd/releases/download/v{ETCD}");
    let name = format!("etcd-v{ETCD}-linux-{arch}");
    save_verified(&format!("{release}/{name}.tar.gz"), &format!("{release}/SHA256SUMS"), &bin.join("etcd.tgz"));
    let extract = ["-xzf", "etcd.tgz", "--strip-components=1", &format!("{name}/etcd")];
    Ran::of(command("tar").current_dir(bin).args(extract)).succeeded();
}
