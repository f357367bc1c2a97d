//! Runs kustomize.

use super::files::MAX_MIB;
use futures::StreamExt;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::AsyncReadExt;

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// What git and an HTTP client need, for `--allow-remote`.
const NETWORK_VARIABLES: [&str; 9] = [
    "PATH",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("needs kustomize or kubectl on PATH")]
    NoProgram,
    #[error("could not be built: {0}")]
    Io(#[from] std::io::Error),
    #[error("took kustomize more than {} s", TIME_LIMIT.as_secs())]
    TooSlow,
    #[error("builds to more than {MAX_MIB} MiB")]
    TooLarge,
    #[error("does not build: {0}")]
    Failed(String),
}

pub type Built = Rc<Result<String, BuildError>>;

/// Has a folder for staged copies, and remembers what each gave.
pub struct Kustomize {
    /// Made when first needed, so that loose files can be planned where nothing may be written.
    folder: OnceCell<tempfile::TempDir>,
    /// With its subcommand.
    program: Option<(PathBuf, &'static str)>,
    allows_remote: bool,
    built: RefCell<HashMap<String, Built>>,
}

fn on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    // A relative entry could name a program among the files.
    std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name))
        .find(|file| file.is_file())
}

impl Kustomize {
    pub fn new(allows_remote: bool) -> Kustomize {
        let program = [("kustomize", "build"), ("kubectl", "kustomize")]
            .into_iter()
            .find_map(|(name, verb)| Some((on_path(name)?, verb)));
        Kustomize { folder: OnceCell::new(), program, allows_remote, built: RefCell::default() }
    }

    pub fn folder(&self) -> std::io::Result<&Path> {
        if let Some(folder) = self.folder.get() {
            return Ok(folder.path());
        }
        let folder = tempfile::tempdir()?;
        Ok(self.folder.get_or_init(|| folder).path())
    }

    /// Builds the staged folders of these names, as many at a time as there are processors.
    pub async fn build_all(&self, names: BTreeSet<&str>) -> HashMap<String, Built> {
        let build = async |name: &str| {
            let known = self.built.borrow().get(name).cloned();
            let built = match known {
                Some(built) => built,
                None => Rc::new(
                    tokio::time::timeout(TIME_LIMIT, self.build(name)).await.unwrap_or(Err(BuildError::TooSlow)),
                ),
            };
            self.built.borrow_mut().insert(name.to_owned(), built.clone());
            (name.to_owned(), built)
        };
        let at_once = std::thread::available_parallelism().map_or(2, |count| count.get().max(2));
        futures::stream::iter(names).map(build).buffer_unordered(at_once).collect().await
    }

    async fn build(&self, name: &str) -> Result<String, BuildError> {
        let (program, verb) = self.program.as_ref().ok_or(BuildError::NoProgram)?;
        let mut command = tokio::process::Command::new(program);
        command.args([verb, "."]).current_dir(self.folder()?.join(name)).env_clear().kill_on_drop(true);
        if self.allows_remote {
            command.envs(NETWORK_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        }
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(BuildError::NoProgram);
        };
        let (output, complaints) = futures::try_join!(read(stdout), read(stderr))?;
        if child.wait().await?.success() { Ok(output) } else { Err(BuildError::Failed(self.reason(&complaints))) }
    }

    /// kustomize wraps an error in each step that led to it, and may end by quoting an object, such as a Secret.
    fn reason(&self, complaints: &str) -> String {
        let error =
            complaints.lines().find(|line| line.to_lowercase().starts_with("error")).or(complaints.lines().last());
        let error = error.unwrap_or("kustomize failed without a word");
        let unquoted =
            ["{", "map[", "`", " [\""].iter().fold(error, |text, sign| text.split(sign).next().unwrap_or_default());
        let copies = regex::Regex::new(r"[^\s']*[0-9a-f]{24}/?").expect("the pattern is fixed");
        let text = copies.replace_all(unquoted, "").replace("''", "").replace("./", "");
        let is_wrapper = |step: &&str| {
            ["error", "accumulati", "recursed", "'"].iter().any(|start| step.trim().to_lowercase().starts_with(start))
        };
        let steps = Vec::from_iter(text.split(": ").filter(|step| {
            !is_wrapper(step)
                && !["must resolve to a file", "must build at directory", "file is not directory"]
                    .iter()
                    .any(|it| step.contains(it))
        }));
        crate::text::cut(steps.join(": ").trim_matches([' ', '\'']), 400).to_owned()
    }
}

async fn read(stream: impl tokio::io::AsyncRead + Unpin) -> Result<String, BuildError> {
    let mut bytes = Vec::new();
    stream.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes).await?;
    if bytes.len() as u64 > MAX_MIB << 20 {
        Err(BuildError::TooLarge)
    } else {
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
