//! A Helm chart, in memory.

use super::operator::OperatorChart;
use super::process::BuildError;
use super::scratch::Scratch;
use crate::input::document::content::Content;
use crate::input::document::file::File;
use crate::text::digest;
use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

/// As in Helm.
pub const MOST_CHART_MIB: u64 = 100;

pub type Files = BTreeMap<PathBuf, Arc<Content>>;

pub struct Chart {
    pub digest: String,
    pub(super) body: Body,
    pub(super) dependencies: Vec<(String, Arc<Chart>)>,
    /// The repository's files that can affect the chart's output, including those of its dependencies.
    pub inputs: Vec<Arc<File>>,
    /// For each file or dependency that is left out, the reason.
    pub missing: Vec<String>,
    pub notes: Vec<String>,
    /// Written when it is first rendered.
    copy: OnceLock<Result<Scratch, BuildError>>,
    is_random: OnceLock<bool>,
}

pub(super) enum Body {
    Folder(Files),
    /// Unpacked when first needed.
    Archive(Arc<Content>, OnceLock<Result<Files, BuildError>>),
    Operator(OperatorChart),
}

impl Chart {
    pub(super) fn new(body: Body, dependencies: Vec<(String, Arc<Chart>)>) -> Chart {
        let mut parts = match &body {
            Body::Folder(files) => {
                files.iter().map(|(path, content)| format!("{path:?} {}\n", content.digest())).collect()
            }
            Body::Archive(archive, _) => archive.digest().to_owned(),
            Body::Operator(operator) => operator.identity(),
        };
        parts.extend(dependencies.iter().map(|(name, chart)| format!("{name:?} {}\n", chart.digest)));
        let all = || dependencies.iter().map(|(_, chart)| chart);
        Chart {
            digest: digest(parts, 32),
            inputs: all().flat_map(|chart| chart.inputs.clone()).collect(),
            missing: all().flat_map(|chart| chart.missing.clone()).collect(),
            notes: all().flat_map(|chart| chart.notes.clone()).collect(),
            body,
            dependencies,
            copy: OnceLock::new(),
            is_random: OnceLock::new(),
        }
    }

    pub(super) fn archive(content: Arc<Content>) -> Chart {
        Chart::new(Body::Archive(content, OnceLock::new()), Vec::new())
    }

    pub fn is_stand_in(&self) -> bool {
        matches!(self.body, Body::Operator(_))
    }

    fn files(&self) -> Result<&Files, BuildError> {
        static NONE: Files = Files::new();
        match &self.body {
            Body::Folder(files) => Ok(files),
            Body::Archive(archive, files) => {
                files.get_or_init(|| unpack(&archive.bytes)).as_ref().map_err(Clone::clone)
            }
            Body::Operator(_) => Ok(&NONE),
        }
    }

    pub fn file(&self, name: &str) -> Option<Arc<Content>> {
        let path = PathBuf::from_iter(Path::new(name).components().filter(|step| *step != Component::CurDir));
        self.files().ok()?.get(&path).cloned()
    }

    /// The same chart, with other defaults.
    pub fn with_values_file(self: &Arc<Chart>, values: &serde_json::Value) -> Result<Arc<Chart>, BuildError> {
        if self.is_stand_in() {
            return Ok(self.clone());
        }
        let mut files = self.files()?.clone();
        files.insert("values.yaml".into(), Content::new(values.to_string()));
        let chart = Chart::new(Body::Folder(files), self.dependencies.clone());
        Ok(Arc::new(Chart {
            inputs: self.inputs.clone(),
            missing: self.missing.clone(),
            notes: self.notes.clone(),
            ..chart
        }))
    }

    /// Whether a template calls a function that gives another result each time.
    pub(super) fn may_be_random(&self) -> bool {
        *self.is_random.get_or_init(|| {
            let is_random = |(path, content): (&PathBuf, &Arc<Content>)| {
                path.extension().is_some_and(|it| it == "tgz") || calls_random_function(&content.bytes)
            };
            self.files().is_ok_and(|files| files.iter().any(is_random))
                || self.dependencies.iter().any(|(_, chart)| chart.may_be_random())
        })
    }

    /// A private folder that holds the chart and nothing else.
    pub(super) fn on_disk(&self) -> Result<PathBuf, BuildError> {
        let write = || {
            let scratch = Scratch::new()?;
            self.write(&scratch, Path::new("chart"), "")?;
            Ok(scratch)
        };
        self.copy.get_or_init(write).as_ref().map(|scratch| scratch.path().join("chart")).map_err(Clone::clone)
    }

    fn write(&self, scratch: &Scratch, folder: &Path, name: &str) -> Result<(), BuildError> {
        if let Body::Operator(operator) = &self.body {
            for (path, text) in operator.as_dependency(name) {
                scratch.write(folder.join(path), text.as_bytes())?;
            }
        }
        scratch.make_folder(folder)?;
        for (path, content) in self.files()? {
            scratch.write(folder.join(path), &content.bytes)?;
        }
        for (index, (name, chart)) in self.dependencies.iter().enumerate() {
            chart.write(scratch, &folder.join(format!("charts/dependency-{index}")), name)?;
        }
        Ok(())
    }
}

pub(super) fn calls_random_function(text: &[u8]) -> bool {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        let names = "rand[A-Z][A-Za-z]*|uuidv4|now|shuffle|gen[A-Z][A-Za-z]*|htpasswd|bcrypt|encryptAES";
        Regex::new(&format!(r"(?-u)\{{\{{[^}}]*\b({names})\b")).expect("the pattern is fixed")
    });
    CALL.is_match(text)
}

/// Only regular files below the archive's top folder are taken.
fn unpack(archive: &[u8]) -> Result<Files, BuildError> {
    let read = || -> std::io::Result<Files> {
        let mut files = Files::new();
        let unzipped = flate2::read::GzDecoder::new(archive).take(MOST_CHART_MIB << 20);
        for entry in tar::Archive::new(unzipped).entries()? {
            let mut entry = entry?;
            let whole = entry.path()?.into_owned();
            let path = PathBuf::from_iter(whole.components().filter(|step| *step != Component::CurDir).skip(1));
            if !path.components().all(|step| matches!(step, Component::Normal(_))) {
                return Err(std::io::Error::other("a path in it leads outside"));
            }
            if entry.header().entry_type().is_file() && !path.as_os_str().is_empty() {
                let mut bytes = Vec::new();
                if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
                    return Err(std::io::ErrorKind::UnexpectedEof.into());
                }
                files.insert(path, Content::new(bytes));
            }
        }
        Ok(files)
    };
    read().map_err(|error| BuildError::Io(format!("its chart is no archive of up to {MOST_CHART_MIB} MiB: {error}")))
}
