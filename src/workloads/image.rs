//! What an image's tag says about the Tailscale release in it.

/// Empty if the image has none.
pub fn tag(image: &str) -> &str {
    let name_and_tag = image.split('@').next().and_then(|image| image.rsplit('/').next()).unwrap_or_default();
    name_and_tag.split_once(':').map_or("", |(_, tag)| tag)
}

/// A tag that names no version may be of any release, so it counts as a new one.
pub fn may_be_v1_106_or_later(image: &str) -> bool {
    let after_major = tag(image).trim_start_matches("unstable-").trim_start_matches('v').strip_prefix("1.");
    let minor = after_major.and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok());
    // 1.105 is the unstable line that leads to it.
    minor.is_none_or(|minor| minor >= 105)
}
