//! Mistakes in files, each with its line and a caret.

use crate::input::Mistake;
use crate::plan::diff::safe_text;
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report, Severity};

/// Characters shown on either side of the place, since a JSON file can be one line.
const MARGIN: usize = 100;

pub fn shown(mistake: &Mistake, color: bool) -> String {
    let severity = if mistake.is_error { Severity::Error } else { Severity::Warning };
    let excerpt = mistake.place.as_ref().and_then(|place| Some((place, place.text.as_ref()?)));
    let report = match excerpt {
        None => Report::new(
            MietteDiagnostic::new(safe_text(&format!("{}: {}", mistake.location(), mistake.summary())))
                .with_severity(severity),
        ),
        Some((place, line)) => {
            let part = |from: usize, count: usize| {
                safe_text(&line.chars().skip(from).take(count).collect::<String>().replace('\t', " "))
            };
            let (column, length) = (place.column - 1, place.length.min(MARGIN));
            let before =
                "\n".repeat(place.line.saturating_sub(1)) + &part(column.saturating_sub(MARGIN), column.min(MARGIN));
            let (inside, after) = (part(column, length), part(column + length, MARGIN));
            let label = LabeledSpan::underline((before.len(), inside.len()));
            let source = NamedSource::new(safe_text(&mistake.file), format!("{before}{inside}{after}\n"));
            Report::new(MietteDiagnostic::new(safe_text(&mistake.summary())).with_severity(severity).with_label(label))
                .with_source_code(source)
        }
    };
    let theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::none() };
    let handler =
        GraphicalReportHandler::new_themed(theme).with_context_lines(0).with_wrap_lines(false).with_links(false);
    let mut text = String::new();
    handler.render_report(&mut text, report.as_ref()).map_or_else(|_| safe_text(&mistake.summary()), |()| text)
}
