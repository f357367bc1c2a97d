//! Runs kustomize on a private copy.

use super::helm;
use super::kustomization::FILE_NAMES;
use super::process::{self, BuildError};
use super::scratch::Scratch;
use super::staged::{Part, Staged};
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub struct Kustomize {
    pub path: PathBuf,
    verb: &'static str,
    pub version_arguments: &'static [&'static str],
}

impl Kustomize {
    pub fn find() -> Option<Kustomize> {
        let own = process::on_path("kustomize").map(|path| Kustomize {
            path,
            verb: "build",
            version_arguments: &["version"],
        });
        own.or_else(|| {
            Some(Kustomize {
                path: process::on_path("kubectl")?,
                verb: "kustomize",
                version_arguments: &["version", "--client"],
            })
        })
    }

    pub fn build(&self, staged: &Staged, helm: Option<&Path>) -> Result<helm::Rendered, BuildError> {
        let (scratch, mut unseen_variables) = (Scratch::new()?, Vec::new());
        for staged in staged.all() {
            let folder = Path::new(&staged.name);
            scratch.write(folder.join(FILE_NAMES[0]), staged.text.as_bytes())?;
            for part in &staged.parts {
                match part {
                    Part::Copy { path, file, .. } => _ = scratch.write(folder.join(path), &file.content.bytes)?,
                    Part::Chart { path, release, .. } => {
                        let rendered = helm::render(helm, release)?;
                        scratch.write(folder.join(path), rendered.text.as_bytes())?;
                        unseen_variables.extend(rendered.unseen_variables);
                    }
                    Part::Folder { .. } => {}
                }
            }
        }
        let mut command = process::isolated(&self.path);
        command.args([self.verb, "."]).current_dir(scratch.path().join(&staged.name)).env("TMPDIR", scratch.path());
        if staged.fetches {
            process::allow_network(&mut command);
        }
        let output = process::run(&mut command).map_err(|error| error.explained(reason))?;
        Ok(helm::Rendered { text: String::from_utf8_lossy(&output).into_owned(), unseen_variables })
    }
}

/// kustomize wraps an error in each step that led to it, and may end by quoting an object, such as a Secret.
fn reason(complaints: &str) -> String {
    static COPIES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[^\s']*[0-9a-f]{24}/?").expect("the pattern is fixed"));
    // It quotes the line at fault, which may be a password.
    if ["loading KV pairs", "literal source", "env source"].iter().any(|words| complaints.contains(words)) {
        return "a generator has a literal, or a line in an env file, that is not KEY=VALUE".into();
    }
    let error = complaints.lines().find(|line| line.to_lowercase().starts_with("error")).or(complaints.lines().last());
    let error = error.unwrap_or_default();
    let unquoted =
        ["{", "map[", "`", " [\"", "=\""].iter().fold(error, |text, sign| text.split(sign).next().unwrap_or_default());
    let text = COPIES.replace_all(unquoted, "").replace("''", "").replace("./", "");
    let is_noise = |step: &str| {
        let is_wrapper =
            ["error", "accumulati", "recursed", "'"].iter().any(|start| step.trim().to_lowercase().starts_with(start));
        is_wrapper
            || ["must resolve to a file", "must build at directory", "file is not directory"]
                .iter()
                .any(|it| step.contains(it))
    };
    let steps = Vec::from_iter(text.split(": ").filter(|step| !is_noise(step)));
    crate::text::or_default(steps.join(": ").trim_matches([' ', '\'']), "kustomize refuses it").to_owned()
}
