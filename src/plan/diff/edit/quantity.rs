//! Kubernetes quantities, which the API server respells: `0.5` comes back as `500m`.

use serde_json::Value;

pub fn same(left: &Value, right: &Value) -> bool {
    left == right || millis(left).is_some_and(|left| Some(left) == millis(right))
}

/// Rounded up, as the API server rounds a container's resources.
fn millis(quantity: &Value) -> Option<u128> {
    let text = quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned);
    let text = text.trim_start_matches('+');
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let power =
        |units: &[&str]| units.iter().position(|unit| *unit == suffix).and_then(|index| i32::try_from(index).ok());
    let (binary, decimal) =
        match (power(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]), power(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]))
        {
            (Some(index), _) => (10 * (index + 1), 0),
            (_, Some(index)) => (0, 3 * (index - 3)),
            _ => (0, suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?.into()),
        };
    let digits = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(1 << binary)?;
    let exponent = decimal + 3 - i32::try_from(fraction.len()).ok()?;
    let scale = 10u128.checked_pow(exponent.unsigned_abs())?;
    if exponent < 0 { Some(digits.div_ceil(scale)) } else { digits.checked_mul(scale) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn respelled_quantities_are_the_same_and_others_are_not() {
        for (written, stored) in [
            (json!("0.5"), "500m"),
            (json!(2), "2"),
            (json!("1024Mi"), "1Gi"),
            (json!("1.5Gi"), "1536Mi"),
            (json!("1e3"), "1k"),
            (json!("100u"), "1m"),
        ] {
            assert!(super::same(&written, &json!(stored)), "{written}");
        }
        for (left, right) in [("1M", "1Mi"), ("1", "1m"), ("x", "y"), ("9e999", "8e999")] {
            assert!(!super::same(&json!(left), &json!(right)), "{left}");
        }
    }
}
