//! `-h` shows examples and the flags that most people need. `--help` has every flag.

use clap::{Arg, Command};

struct Summary {
    /// A nested one follows its parent and a space.
    command: &'static str,
    /// The long names of the flags in `-h`.
    flags: &'static [&'static str],
    examples: &'static [&'static str],
}

const ROOT_EXAMPLES: &[&str] = &["tsk8s plan --offline -f k8s/ --base git:main", "tsk8s describe svc/web -n shop"];

const SUMMARIES: &[Summary] = &[
    Summary {
        command: "plan",
        flags: &["filename", "base", "offline", "allow-remote", "output", "diff", "fail-on", "detailed-exitcode"],
        examples: &[
            "tsk8s plan",
            "tsk8s plan -f k8s/ -o markdown",
            "tsk8s plan --offline --allow-remote -f . --base git:main --fail-on public",
        ],
    },
    Summary {
        command: "access",
        flags: &["filename", "offline", "allow-remote", "policy", "output", "context"],
        examples: &["tsk8s access", "tsk8s access --offline -f k8s/ --policy policy.hujson"],
    },
    Summary {
        command: "reconcile",
        flags: &["wait", "only", "namespace", "timeout", "fail-on", "context"],
        examples: &["tsk8s reconcile", "tsk8s reconcile --only svc/web -n shop --wait"],
    },
    Summary {
        command: "watch",
        flags: &["resync", "listen", "context"],
        examples: &["tsk8s watch", "tsk8s watch --resync 10m --listen 127.0.0.1:9090"],
    },
    Summary {
        command: "cleanup",
        flags: &["all", "forbidden", "stale-devices", "dry-run", "yes", "context"],
        examples: &["tsk8s cleanup --stale-devices", "tsk8s cleanup --all --dry-run"],
    },
    Summary {
        command: "status",
        flags: &["namespace", "all-namespaces", "watch", "check", "output", "context"],
        examples: &["tsk8s status", "tsk8s status svc/web ing/docs -n shop --check"],
    },
    Summary {
        command: "describe",
        flags: &["namespace", "output", "context"],
        examples: &[
            "tsk8s describe svc/web -n shop",
            "tsk8s describe pg/inbound",
            "tsk8s describe web.tail1234.ts.net",
        ],
    },
    Summary {
        command: "doctor",
        flags: &["mode", "service-account", "output", "operator-namespace", "context"],
        examples: &["tsk8s doctor", "tsk8s doctor --mode ci --service-account tsk8s-ci"],
    },
    Summary {
        command: "apiserver-proxy",
        flags: &["socket", "proxy-port", "listen", "context"],
        examples: &["tsk8s apiserver-proxy --socket /var/run/tailscale/tailscaled.sock"],
    },
    Summary {
        command: "manifests",
        flags: &["from-cluster", "from-operator", "mode", "image", "operator-namespace", "context"],
        examples: &[
            "tsk8s manifests --mode operator --image IMAGE | kubectl apply --server-side -f -",
            "tsk8s manifests --from-cluster --image NEWER | kubectl apply --server-side -f -",
        ],
    },
    Summary { command: "fwegress", flags: &[], examples: &["tsk8s fwegress apply --watch --service warehouse"] },
    Summary {
        command: "fwegress apply",
        flags: &["watch", "service", "backend", "pod-ip"],
        examples: &["tsk8s fwegress apply --watch --service warehouse"],
    },
    Summary {
        command: "fwegress plan",
        flags: &["detailed-exitcode", "service", "backend", "pod-ip"],
        examples: &["tsk8s fwegress plan --pod-ip 10.0.0.5 --backend 10.0.1.7"],
    },
    Summary { command: "fwegress remove", flags: &[], examples: &["tsk8s fwegress remove"] },
    Summary { command: "crds", flags: &[], examples: &["tsk8s crds | kubectl create -f -"] },
    Summary {
        command: "completions",
        flags: &[],
        examples: &["tsk8s completions bash > ~/.local/share/bash-completion/completions/tsk8s"],
    },
];

const EXIT_CODES: &str = "Exit codes: 0 done or merely waiting; 1 a failure, an invalid resource or bad usage; 2 changes, under `plan --detailed-exitcode`.";

fn shown(examples: &[&str]) -> String {
    format!("Examples:\n  {}", examples.join("\n  "))
}

impl Summary {
    fn applied(&self, parent: Command, path: &str) -> Command {
        if let Some((first, rest)) = path.split_once(' ') {
            return parent.mut_subcommand(first, |command| self.applied(command, rest));
        }
        let hide = |arg: Arg| match arg.get_long() {
            Some(long) if !self.flags.contains(&long) => arg.hide_short_help(true),
            _ => arg,
        };
        parent.mut_subcommand(path, |command| command.mut_args(hide).after_help(shown(self.examples)))
    }
}

pub fn shortened(mut root: Command) -> Command {
    for summary in SUMMARIES {
        root = summary.applied(root, summary.command);
    }
    let examples = shown(ROOT_EXAMPLES);
    root.mut_args(|arg| arg.hide_short_help(true))
        .after_long_help(format!("{examples}\n\n{EXIT_CODES}"))
        .after_help(examples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_help_fits_a_screen_and_long_help_has_every_flag() {
        let mut root = crate::cli::command().term_width(100);
        root.build();
        let mut commands = vec![root];
        while let Some(mut command) = commands.pop() {
            commands
                .extend(command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help").cloned());
            let (short, long) = (command.render_help().to_string(), command.render_long_help().to_string());
            assert!(short.lines().count() <= 30, "{short}");
            for flag in command.get_arguments().filter(|arg| !arg.is_hide_set()).filter_map(|arg| arg.get_long()) {
                assert!(long.contains(&format!("--{flag}")), "{flag} is not in {long}");
            }
        }
    }

    #[test]
    fn every_example_and_every_listed_flag_is_real() {
        let root = crate::cli::command();
        for example in SUMMARIES.iter().flat_map(|summary| summary.examples).chain(ROOT_EXAMPLES) {
            let words = example.split(' ').take_while(|word| !["|", ">"].contains(word));
            let parsed = root.clone().try_get_matches_from(words);
            assert!(parsed.as_ref().err().is_none_or(|error| !error.use_stderr()), "{example}: {parsed:?}");
        }
        for Summary { command, flags, .. } in SUMMARIES {
            let found = command.split(' ').fold(&root, |parent, name| parent.find_subcommand(name).unwrap());
            let known = Vec::from_iter(found.get_arguments().map(|it| it.get_long()));
            flags.iter().for_each(|flag| assert!(known.contains(&Some(flag)), "{command} has no --{flag}"));
        }
    }
}
