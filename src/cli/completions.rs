//! Completions. The shell's script asks this program, which can then offer what the kubeconfig and the cluster hold.

use crate::api::{Kind, Object, names};
use crate::cluster::{Cluster, Target};
use crate::commands::output::print;
use crate::commands::reference::short_name;
use crate::text::printable;
use crate::world::Source;
use anyhow::{Context, Result};
use clap::Command;
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, Shell};
use futures::future::join_all;
use std::time::Duration;

/// Set by the script, to the name of its shell.
const VARIABLE: &str = "TSK8S_COMPLETE";
/// Somebody is waiting at a prompt.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn print_script(shell: Shell) -> Result<u8> {
    let shells = Shells::builtins();
    let completer = shells.completer(&shell.to_string()).with_context(|| format!("{shell} is not supported"))?;
    let mut script = Vec::new();
    completer.write_registration(VARIABLE, "tsk8s", "tsk8s", "tsk8s", &mut script)?;
    if shell == Shell::Zsh {
        // Loaded from $fpath, the file is itself the first completion.
        script.extend(b"[[ $funcstack[1] != _tsk8s ]] || _clap_dynamic_completer_tsk8s \"$@\"\n");
    }
    print(&String::from_utf8_lossy(&script)).map(|()| super::exit::SUCCESS)
}

/// If a script is asking, this answers and ends the process.
pub fn answer_if_asked(command: fn() -> Command) {
    CompleteEnv::with_factory(|| with_candidates(command())).var(VARIABLE).complete();
}

fn with_candidates(command: Command) -> Command {
    let command = command.mut_args(|arg| {
        let find: fn() -> Vec<String> = match arg.get_id().as_str() {
            "context" => || target().contexts(),
            "namespace" | "OPERATOR_NAMESPACE" => || ask(namespaces),
            "resource" | "resources" | "only" | "delete" => || ask(resources),
            _ => return arg,
        };
        let plain = move || find().into_iter().filter(|word| printable(word) == *word && !word.contains('\n'));
        arg.add(ArgValueCandidates::new(move || plain().map(CompletionCandidate::new).collect()))
    });
    command.mut_subcommands(with_candidates)
}

/// The value of a flag on the line that is being completed.
fn typed(spellings: &[&str]) -> Option<String> {
    // bash splits `--context=prod` into three words.
    let words =
        Vec::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned()).filter(|it| it != "="));
    let value_at = |index: usize| match words[index].split_once('=') {
        Some((flag, value)) if spellings.contains(&flag) => Some(value.to_owned()),
        None if spellings.contains(&words[index].as_str()) => words.get(index + 1).cloned(),
        _ => None,
    };
    (0..words.len()).rev().find_map(value_at).filter(|value| !value.is_empty())
}

fn target() -> Target {
    Target {
        kubeconfig: typed(&["--kubeconfig"]).map(Into::into),
        context: typed(&["--context"]),
        request_timeout: PATIENCE,
    }
}

/// A cluster that cannot be read offers nothing, and says nothing.
fn ask(question: impl AsyncFnOnce(&Cluster) -> Vec<String>) -> Vec<String> {
    let _ = crate::tls::provider().install_default();
    let Ok(runtime) = crate::commands::runtime::for_this_thread() else { return Vec::new() };
    let answer = async { Some(question(&target().connect().await.ok()?).await) };
    let words = runtime.block_on(async { tokio::time::timeout(PATIENCE, answer).await });
    runtime.shutdown_background();
    words.ok().flatten().unwrap_or_default()
}

async fn all(cluster: &Cluster, source: Source) -> Vec<Object> {
    cluster.list(&source, |object| object).await.ok().flatten().map(|list| list.objects).unwrap_or_default()
}

async fn namespaces(cluster: &Cluster) -> Vec<String> {
    all(cluster, Source::all(Kind::Namespace)).await.iter().map(|namespace| namespace.name().to_owned()).collect()
}

async fn resources(cluster: &Cluster) -> Vec<String> {
    let namespace = typed(&["-n", "--namespace"]).unwrap_or_else(|| cluster.config.default_namespace.clone());
    if !crate::api::validate::is_dns_label(&namespace) {
        return Vec::new();
    }
    let source = |kind: Kind| if kind.is_namespaced() { Source::within(kind, &namespace) } else { Source::all(kind) };
    let lists = join_all(Kind::parents().map(|(kind, _)| all(cluster, source(kind)))).await;
    let is_ours = |object: &&Object| {
        !object.key.kind.can_join_groups()
            || object.has_our_finalizer()
            || object.meta.annotations.keys().any(|name| names::speaks_to_us(name))
    };
    let word = |object: &Object| {
        let kind = object.key.kind;
        format!("{}/{}", short_name(kind).map_or_else(|| kind.name().to_lowercase(), str::to_owned), object.name())
    };
    lists.iter().flatten().filter(is_ours).map(word).collect()
}
