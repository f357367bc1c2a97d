//! Markers: words that suggest a link to the tailnet. They catch changes in files that cannot be read as objects.

use regex::bytes::Regex;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// The class that makes a LoadBalancer Service ours, whatever the settings.
const LOAD_BALANCER_CLASS: &str = "tailscale";
const PROSE: [&str; 11] = ["md", "markdown", "mdx", "mdc", "rst", "adoc", "txt", "org", "svg", "drawio", "excalidraw"];

#[derive(Clone)]
pub struct Markers {
    names: BTreeSet<String>,
    pub serves_every_load_balancer: bool,
    /// The domain of our annotations and kinds, also as a JSON patch and `--set` spell it.
    domain: Regex,
    /// One of the names, where a value stands.
    name: Regex,
    /// The Gateways and others' ingress classes that lead to the tailnet, and the same pattern for them.
    fronts: Option<(BTreeSet<String>, Regex)>,
}

/// A front may have a name like `main`, which counts only beside one of these.
const ROUTING_WORDS: [&str; 4] = ["gateway", "parentref", "ingress", "class"];

fn is_about_routing(text: &str) -> bool {
    let text = text.to_lowercase();
    ROUTING_WORDS.iter().any(|word| text.contains(word))
}

/// Finds any of these words where a value stands.
fn value_pattern<'a>(words: impl Iterator<Item = &'a str>) -> Regex {
    let words = Vec::from_iter(words.map(regex::escape)).join("|");
    let pattern = format!(
        r#"(?m)(?:(?:[:=\[,]|^\s*-)[ \t]*(?:&[-\w]+[ \t]+)?|["'`])(?:{words})(?:["'`\\,\]}}]|[ \t]+[-#}}]|[ \t\r]*$)"#
    );
    regex::bytes::RegexBuilder::new(&pattern).size_limit(1 << 28).build().expect("every word is escaped")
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
        let name =
            value_pattern(names.iter().map(String::as_str).chain(serves_every_load_balancer.then_some("LoadBalancer")));
        let domain = Regex::new(r"tailscale\\*\.com(?:/|~1)").expect("the pattern is fixed");
        Markers { names, serves_every_load_balancer, domain, name, fronts: None }
    }

    /// Which fronts lead to the tailnet is known only once the objects have been planned.
    pub fn with_fronts(&self, mut names: BTreeSet<String>) -> Markers {
        names.retain(|name| !name.is_empty() && name.len() <= 253);
        let pattern = (!names.is_empty()).then(|| value_pattern(names.iter().map(String::as_str)));
        Markers { fronts: pattern.map(|pattern| (names, pattern)), ..self.clone() }
    }

    pub fn may_name_a_front(&self, text: &str) -> bool {
        self.fronts.as_ref().is_some_and(|(names, _)| names.iter().any(|name| text.contains(name)))
    }

    /// In an object, a front's name counts only below a field for a Gateway or a class.
    pub fn name_a_front_in(&self, object: &Value) -> bool {
        fn search(names: &BTreeSet<String>, value: &Value, counts: bool) -> bool {
            match value {
                Value::String(text) => counts && text.rsplit('/').next().is_some_and(|name| names.contains(name)),
                Value::Array(items) => items.iter().any(|item| search(names, item, counts)),
                Value::Object(fields) => {
                    fields.iter().any(|(name, it)| search(names, it, counts || is_about_routing(name)))
                }
                _ => false,
            }
        }
        self.fronts.as_ref().is_some_and(|(names, _)| search(names, object, false))
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// A quick test that spares most texts the exact ones.
    pub fn may_be_in(&self, text: &str) -> bool {
        self.names.iter().any(|name| text.contains(name))
            || self.may_name_a_front(text)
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
            || self.fronts.as_ref().is_some_and(|(_, pattern)| {
                pattern.find_iter(text).any(|found| is_name(found.start()))
                    && is_about_routing(&String::from_utf8_lossy(text))
            })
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
