//! Unquoted YAML scalars, by the YAML 1.1 rules that kubectl follows.

use serde_json::Value;

pub fn resolve(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

/// Whether a YAML 1.2 reader may take it for something else: `on`, `010`, `1_000` or a date.
pub fn is_ambiguous(text: &str) -> bool {
    match resolve(text) {
        Value::Null => false,
        Value::Bool(_) => !matches!(text, "true" | "false"),
        Value::Number(number) => number.to_string() != text,
        _ => {
            let is_date = text.as_bytes().get(4) == Some(&b'-') && text.bytes().take(4).all(|c| c.is_ascii_digit());
            is_date
                || text.starts_with(['.', '+', '-']) && text[1..].trim_start_matches('.').eq_ignore_ascii_case("inf")
        }
    }
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    let text = text.replace('_', "");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (digits, radix) = match unsigned.get(..2).map(str::to_ascii_lowercase).as_deref() {
        Some("0x") => (&unsigned[2..], 16),
        Some("0o") => (&unsigned[2..], 8),
        Some("0b") => (&unsigned[2..], 2),
        _ => (unsigned, if unsigned.starts_with('0') { 8 } else { 10 }),
    };
    if let Some(whole) = i64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-'])) {
        return Some(if text.starts_with('-') { -whole } else { whole }.into());
    }
    let is_decimal = unsigned.chars().all(|c| c.is_ascii_digit() || ".eE+-".contains(c));
    text.parse::<f64>().ok().filter(|float| is_decimal && float.is_finite()).map(whole_if_possible)
}

/// JSON has one kind of number, so `80.0` reaches the API server as `80`.
fn whole_if_possible(float: f64) -> Value {
    if float.fract() == 0.0 && float.abs() < 1e15 { (float as i64).into() } else { float.into() }
}
