//! The `match` of one of Traefik's routes, as a list of alternatives.

use crate::reconcilers::exposures::exposure::EXACT_PATH;
use regex::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

const DEEPEST: usize = 30;
/// A limit, since each `&&` multiplies the number of alternatives.
const MOST_ALTERNATIVES: usize = 1000;

#[derive(Clone, Default)]
pub struct Alternative {
    /// Empty for any, as is the path. A regular expression follows a `~`.
    pub host: String,
    pub path: String,
    pub conditions: BTreeSet<String>,
}

struct Parser<'a> {
    rest: &'a str,
}

/// `None` if it is malformed, or past a limit.
pub fn parse(rule: &str) -> Option<Vec<Alternative>> {
    let mut parser = Parser { rest: rule };
    parser.any_of(0).filter(|_| parser.rest.trim().is_empty())
}

impl Alternative {
    fn and(&self, other: &Alternative) -> Alternative {
        let mut both = self.clone();
        both.conditions.extend(other.conditions.iter().cloned());
        for (held, further) in [(&mut both.host, &other.host), (&mut both.path, &other.path)] {
            if held.is_empty() {
                held.clone_from(further);
            } else if !further.is_empty() {
                both.conditions.insert(further.clone());
            }
        }
        both
    }
}

impl Parser<'_> {
    fn takes(&mut self, sign: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(sign);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn any_of(&mut self, depth: usize) -> Option<Vec<Alternative>> {
        let mut alternatives = self.all_of(depth)?;
        while self.takes("||") && alternatives.len() <= MOST_ALTERNATIVES {
            alternatives.extend(self.all_of(depth)?);
        }
        (alternatives.len() <= MOST_ALTERNATIVES).then_some(alternatives)
    }

    fn all_of(&mut self, depth: usize) -> Option<Vec<Alternative>> {
        let mut alternatives = self.operand(depth)?;
        while self.takes("&&") {
            let further = self.operand(depth)?;
            if alternatives.len() * further.len() > MOST_ALTERNATIVES {
                return None;
            }
            alternatives = alternatives.iter().flat_map(|one| further.iter().map(|other| one.and(other))).collect();
        }
        Some(alternatives)
    }

    fn operand(&mut self, depth: usize) -> Option<Vec<Alternative>> {
        let start = self.rest;
        if depth > DEEPEST {
            None
        } else if self.takes("!") {
            self.operand(depth + 1)?;
            Some(vec![condition(&start[..start.len() - self.rest.len()])])
        } else if self.takes("(") {
            self.any_of(depth + 1).filter(|_| self.takes(")"))
        } else {
            self.matcher()
        }
    }

    fn matcher(&mut self) -> Option<Vec<Alternative>> {
        const TEXT: &str = r#"`[^`]*`|"(?:[^"\\]|\\.)*""#;
        static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(TEXT).expect("the pattern is fixed"));
        static MATCHER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"^\s*(\w+)\s*\(((?:{TEXT}|[\s,])*)\)")).expect("the pattern is fixed")
        });
        let found = MATCHER.captures(self.rest)?;
        self.rest = &self.rest[found[0].len()..];
        let mut alternatives = Vec::new();
        // Traefik 2 takes several arguments, any of which may match.
        for argument in ARGUMENT.find_iter(&found[2]).map(|quoted| &quoted.as_str()[1..quoted.len() - 1]) {
            let mut alternative = Alternative::default();
            match found[1].to_lowercase().as_str() {
                "hostsni" if argument == "*" => {}
                "host" | "hostheader" | "hostsni" => alternative.host = argument.into(),
                "hostregexp" | "hostsniregexp" => alternative.host = format!("~{argument}"),
                "pathprefix" => alternative.path = argument.into(),
                "pathregexp" => alternative.path = format!("~{argument}"),
                "path" => alternative = Alternative { path: argument.into(), ..condition(EXACT_PATH) },
                // A header's value may be a shared secret.
                "header" | "headers" | "query" => {
                    let digest = crate::text::digest(&found[2], 8);
                    return Some(vec![condition(&format!("{} {argument} (digest {digest})", &found[1]))]);
                }
                _ => return Some(vec![condition(&found[0])]),
            }
            alternatives.push(alternative);
        }
        (!alternatives.is_empty()).then_some(alternatives)
    }
}

fn condition(text: &str) -> Alternative {
    Alternative { conditions: BTreeSet::from([text.trim().to_owned()]), ..Alternative::default() }
}

#[cfg(test)]
#[test]
fn a_rule_is_its_hosts_and_paths_with_what_else_it_asks_for() {
    let told = |rule: &str| {
        let one = |it: &Alternative| format!("{}{}{:?}", it.host, it.path, Vec::from_iter(&it.conditions));
        parse(rule).map(|all| crate::text::listed(all.iter().map(one)))
    };
    for (rule, right) in [
        ("Host(`a`) && (PathPrefix(`/x`) || Path(`/y`))", r#"a/x[], a/y["the exact path"]"#),
        ("Host(`a`, \"b\") && !PathPrefix(`/admin`)", r#"a["!PathPrefix(`/admin`)"], b["!PathPrefix(`/admin`)"]"#),
        ("Host(`a`) && PathPrefix(`/x`) || HostRegexp(`^.+\\.b$`)", r"a/x[], ~^.+\.b$[]"),
        ("HostSNI(`*`) && ClientIP(`10.0.0.0/8`)", r#"["ClientIP(`10.0.0.0/8`)"]"#),
    ] {
        assert_eq!(told(rule).unwrap(), right);
    }
    let many = vec!["(Host(`a`) || Host(`b`))"; 40].join(" && ");
    for rule in ["", "Host(`a`", "Host(`a`) &&", "Host(a)", "Host(`a`) Host(`b`)", &"(".repeat(100_000), &many] {
        assert_eq!(told(rule), None, "{}", crate::text::cut(rule, 50));
    }
}
