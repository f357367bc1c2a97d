//! The words that lead to the tailnet, by which a change is caught in what cannot be read as objects.

use regex::bytes::Regex;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// The class that makes a LoadBalancer Service ours, whatever the settings.
const LOAD_BALANCER_CLASS: &str = "tailscale";
const PROSE: [&str; 9] = ["md", "markdown", "mdx", "mdc", "rst", "adoc", "txt", "org", "svg"];

pub struct Markers {
    names: BTreeSet<String>,
    pub serves_every_load_balancer: bool,
    /// The domain of our annotations and kinds, also as a JSON patch and `--set` spell it.
    domain: Regex,
    /// One of the names, where a value stands.
    name: Regex,
}

/// Documents and pictures, which no tool applies.
pub fn is_prose(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match name.rsplit_once('.') {
        // A chart's NOTES.txt is a template, but makes no object.
        Some((_, extension)) => PROSE.contains(&extension),
        None => ["readme", "license", "licence", "changelog", "notice", "authors"].contains(&name.as_str()),
    }
}

impl Markers {
    /// `names` are the ingress classes in effect, and whatever else an object can name to be exposed.
    pub fn new(names: impl IntoIterator<Item = String>, serves_every_load_balancer: bool) -> Markers {
        let mut names = BTreeSet::from_iter(names.into_iter().filter(|name| !name.is_empty() && name.len() <= 253));
        names.insert(LOAD_BALANCER_CLASS.to_owned());
        let words = names
            .iter()
            .map(|name| regex::escape(name))
            .chain(serves_every_load_balancer.then(|| "LoadBalancer".into()));
        let words = Vec::from_iter(words).join("|");
        let name = format!(
            r#"(?m)(?:(?:[:=\[,]|^\s*-)[ \t]*(?:&[-\w]+[ \t]+)?|["'`])(?:{words})(?:["'`\\,\]}}]|[ \t]+[-#}}]|[ \t\r]*$)"#
        );
        Markers {
            names,
            serves_every_load_balancer,
            domain: Regex::new(r"tailscale\\*\.com(?:/|~1)").expect("the pattern is fixed"),
            name: regex::bytes::RegexBuilder::new(&name).size_limit(1 << 28).build().expect("every name is escaped"),
        }
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// A quick test that spares most texts the exact ones.
    pub fn may_be_in(&self, text: &str) -> bool {
        self.names.iter().any(|name| text.contains(name))
            || (self.serves_every_load_balancer && text.contains("LoadBalancer"))
    }

    /// A comment, a link and the name of a namespace lead nowhere.
    pub fn are_in(&self, text: &[u8]) -> bool {
        let start_of_line = |at: usize| {
            let near = at.saturating_sub(200);
            let start = memchr::memrchr(b'\n', &text[near..at]).map_or(near, |found| near + found + 1);
            text[start..at].trim_ascii_start()
        };
        let is_comment = |before: &[u8]| before.starts_with(b"#") || before.starts_with(b"//");
        let is_domain = |at: usize| {
            let (before, after) = (start_of_line(at), &text[at..]);
            let is_link = before.ends_with(b"://") || before.ends_with(b"login.") || before.ends_with(b"www.");
            !is_comment(before) && !is_link && !after.starts_with(b"tailscale.com/kb")
        };
        let is_name = |at: usize| {
            let before = start_of_line(at);
            !is_comment(before) && !before.trim_ascii_end().to_ascii_lowercase().ends_with(b"namespace")
        };
        self.domain.find_iter(text).any(|found| is_domain(found.start()))
            || self.name.find_iter(text).any(|found| is_name(found.start()))
    }

    /// In an object, a name counts only in a field for a class, or in a text that is a document of its own.
    pub fn are_in_object(&self, object: &Value) -> bool {
        self.are_in_field("", object)
    }

    fn are_in_field(&self, name: &str, value: &Value) -> bool {
        match value {
            Value::String(text) => {
                (name.to_lowercase().contains("class") && self.names.contains(text))
                    || (self.serves_every_load_balancer && text == "LoadBalancer")
                    || self.are_in(text.as_bytes())
            }
            Value::Array(items) => items.iter().any(|item| self.are_in_field(name, item)),
            Value::Object(fields) => fields
                .iter()
                .any(|(name, field)| self.domain.is_match(name.as_bytes()) || self.are_in_field(name, field)),
            _ => false,
        }
    }
}

#[cfg(test)]
#[test]
fn a_marker_is_found_as_each_tool_spells_it_and_not_in_passing() {
    let markers = Markers::new(["tailnet".to_owned()], false);
    for text in [
        "annotations: {tailscale.com/funnel: 'true'}",
        r"--set ingress.annotations.tailscale\\.com/funnel=true",
        "path: /metadata/annotations/tailscale.com~1funnel",
        "className: tailnet\r\n",
        "ingress_class_name = \"tailscale\"",
        "ingress.withClass('tailnet')",
        "class: &class tailnet # ours",
        "helm install --set ingress.className=tailnet --wait",
    ] {
        assert!(markers.are_in(text.as_bytes()), "{text}");
    }
    for text in [
        "uses: tailscale/github-action@v4",
        "  # className: tailscale, and tailscale.com/funnel",
        "href: https://login.tailscale.com/admin",
        "namespace: tailscale",
        "tailscale up --ssh",
        "name: tailnet-dns",
    ] {
        assert!(!markers.are_in(text.as_bytes()), "{text}");
    }
}
