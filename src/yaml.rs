//! The one user of serde_yaml, which is archived. Manifests are read by `input`, which takes them as kubectl does.

use serde_json::Value;

const MOST_BYTES: usize = 128 << 10;
const MOST_DEPTH: usize = 100;

/// One document of our own. Unlike in a manifest, a repeated key is an error.
pub fn read_strictly(text: &str) -> Result<Value, String> {
    if text.len() > MOST_BYTES {
        return Err(format!("it is longer than {} KiB; shorten it", MOST_BYTES >> 10));
    }
    // The parser takes quadratic time to find this out.
    let mut depth = 0usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' if depth == MOST_DEPTH => return Err(format!("it is nested more than {MOST_DEPTH} deep")),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    let invalid = |error: &dyn std::error::Error| format!("this is not valid YAML: {error}");
    let mut value: serde_yaml::Value =
        serde_yaml::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| invalid(&error))?;
    value.apply_merge().map_err(|error| invalid(&error))?;
    serde_json::to_value(value).map_err(|error| invalid(&error))
}

/// A multi-document stream that kubectl reads back as the same values.
pub fn stream(documents: &[Value]) -> String {
    let texts: Vec<String> = documents.iter().map(document).collect();
    texts.join("---\n")
}

/// serde_yaml leaves bare what only YAML 1.2 takes for text, such as `on`; kubectl reads YAML 1.1.
fn document(value: &Value) -> String {
    const FORCE_QUOTES: &str = "\u{7}";
    fn marked(value: &Value) -> Value {
        let mark = |text: &str| {
            let boolean = ["y", "n", "yes", "no", "on", "off"].contains(&text.to_lowercase().as_str());
            let number = text.contains('_') && text.replace('_', "").parse::<f64>().is_ok();
            if boolean || number { format!("{FORCE_QUOTES}{text}") } else { text.to_owned() }
        };
        match value {
            Value::String(text) => mark(text).into(),
            Value::Array(items) => items.iter().map(marked).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (mark(name), marked(field))).collect(),
            other => other.clone(),
        }
    }
    serde_yaml::to_string(&marked(value)).unwrap_or_else(|_| format!("{value}\n")).replace("\"\\a", "\"")
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_that_yaml_1_1_would_misread_is_quoted() {
        let value = serde_json::json!({"a": "on", "b": "1_000", "c": "true", "no": "plain"});
        assert_eq!(super::stream(&[value]), "\"no\": plain\na: \"on\"\nb: \"1_000\"\nc: 'true'\n");
    }
}
