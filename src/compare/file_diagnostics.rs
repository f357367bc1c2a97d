//! The mistakes that reading the files found, without those that the base had too.

use crate::api::Key;
use crate::input::{Contents, Diagnostic, Revisions, Unread};
use std::collections::HashSet;

pub fn is_in_same_text(one: &Diagnostic, other: &Diagnostic) -> bool {
    one.file.content.digest() == other.file.content.digest()
}

pub fn as_unread(diagnostic: &Diagnostic, text: &str) -> Unread {
    let why = "has a mistake, so what it would open is not known; mend it, or --exclude it";
    Unread { mentions: None, ..Unread::new(diagnostic.file.name_in_revision(), why, text).holding(Contents::Nothing) }
}

/// A warning that the base has too is not the change's doing.
pub fn leave_out_earlier(diagnostics: &mut Vec<Diagnostic>, of_base: &[Diagnostic]) {
    let identity = |it: &Diagnostic| {
        let subject = it.object.as_ref().map_or_else(|| it.file.name_in_revision().to_owned(), Key::to_string);
        (subject, it.field.clone(), it.message.clone())
    };
    let known = HashSet::<_>::from_iter(of_base.iter().map(identity));
    diagnostics.retain(|diagnostic| diagnostic.is_error || !known.contains(&identity(diagnostic)));
}

/// The diagnostics that keep a file from being read at all, and the files of that kind that are reported as unread
/// instead.
pub fn of_files(revisions: &Revisions) -> (Vec<Diagnostic>, Vec<Unread>) {
    let of_base =
        Vec::from_iter(revisions.base.iter().flat_map(|base| &base.units).flat_map(|it| it.diagnostics.clone()));
    let (mut diagnostics, mut unread) = (Vec::new(), Vec::new());
    for unit in &revisions.files.units {
        for diagnostic in &unit.diagnostics {
            let is_idle = unit.placement.idle.is_some();
            if is_idle && diagnostic.is_error && !of_base.iter().any(|it| is_in_same_text(it, diagnostic)) {
                unread.push(as_unread(diagnostic, diagnostic.file.text()));
            }
            diagnostics.push(Diagnostic { is_error: diagnostic.is_error && !is_idle, ..diagnostic.clone() });
        }
    }
    leave_out_earlier(&mut diagnostics, &of_base);
    // Errors in the base cannot be corrected, so they are left out, unless they make the base unusable.
    diagnostics.extend(of_base.into_iter().filter(|diagnostic| diagnostic.is_error && diagnostic.position.is_none()));
    (diagnostics, unread)
}
