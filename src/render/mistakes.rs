//! Mistakes in files, each with its line and a caret.

use crate::input::Mistake;
use crate::plan::diff::safe_text;
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report, Severity};

pub fn shown(mistake: &Mistake, color: bool) -> String {
    let severity = if mistake.is_error { Severity::Error } else { Severity::Warning };
    let excerpt = mistake.position.and_then(|position| Some((position.line, mistake.file.excerpt(position)?)));
    let report = match excerpt {
        None => Report::new(
            MietteDiagnostic::new(safe_text(&format!("{}: {}", mistake.location(), mistake.summary())))
                .with_severity(severity),
        ),
        Some((line, parts)) => {
            let [before, inside, after] = parts.map(|part| safe_text(&part.replace('\t', " ")));
            let before = "\n".repeat(line - 1) + &before;
            let label = LabeledSpan::underline((before.len(), inside.len()));
            let source = NamedSource::new(safe_text(&mistake.file.name), format!("{before}{inside}{after}\n"));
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
