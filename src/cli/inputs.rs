//! The flags that `plan` and `access` share.

use super::args::{Access, PolicyArgs};
use super::files::FileArgs;
use crate::access::Who;
use crate::commands::planning::Planning;
use crate::commands::reference::Reference;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Inputs {
    #[command(flatten)]
    pub files: FileArgs,
    #[command(flatten)]
    pub policy: PolicyArgs,
    /// Only what this login name, group, role, or device with these tags joined by commas can reach (repeatable)
    #[arg(long, value_name = "WHO", help_heading = "Tailnet policy")]
    pub from: Vec<Who>,
}

/// What there was before the files.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Files")]
pub struct Earlier {
    /// Plan as if this resource were deleted (repeatable)
    #[arg(long, value_name = "KIND/NS/NAME")]
    pub delete: Vec<Reference>,
    /// The previous revision, as git:REF or a path (repeatable); what it holds and -f does not is deleted
    #[arg(long, value_name = "PATH", requires = "manifests")]
    pub base: Vec<PathBuf>,
    /// The previous revision's policy, to show who gains or loses access
    #[arg(long, value_name = "FILE", help_heading = "Tailnet policy")]
    pub base_policy: Option<PathBuf>,
}

impl Inputs {
    pub fn planning(self, earlier: Earlier, access: &Access) -> Result<Planning> {
        Ok(Planning {
            connection: if self.files.offline { None } else { Some(access.connection()?) },
            overrides: access.settings.0.clone(),
            files: self.files.request(&earlier.base)?,
            namespace: self.files.namespace,
            delete: earlier.delete,
            policy: self.policy.policy,
            base_policy: earlier.base_policy,
            from: self.from,
            only: Vec::new(),
            force: false,
            lists_everything: false,
        })
    }
}
