//! Whether a text that cannot be read as resources may still have to do with tsk8s.

use super::unread::{Contents, Unread};
use crate::settings::Settings;
use regex::Regex;

pub struct Words(Regex);

impl Words {
    pub fn new(settings: &Settings) -> Words {
        let class = regex::escape(crate::text::cut(&settings.ingress_class, 253));
        let default = if settings.default_load_balancer { "|type: *LoadBalancer" } else { "" };
        let pattern = format!(r#"(?i-u:tailscale|tsk8s)|(?i-u:class(name)?)"?: *["']?{class}{default}"#);
        Words(Regex::new(&pattern).expect("all but the escaped class is fixed"))
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

/// A chart, or an object from which a controller makes others. `text` is all that it is made from.
pub fn unrendered(name: &str, text: &str) -> Unread {
    let funnel = if text.to_lowercase().contains("funnel") { " and Funnel" } else { "" };
    Unread::new(
        format!("{name} mentions Tailscale{funnel}, and is not rendered; pipe what it gives into -f -"),
        text,
        Contents::Nothing,
    )
}
