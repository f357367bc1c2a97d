//! Diagnostics for files, each with its line and a caret.

use crate::input::Diagnostic;
use crate::plan::diff::safe_text;
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report, Severity};

pub fn shown(diagnostic: &Diagnostic, color: bool) -> String {
    let severity = if diagnostic.is_error { Severity::Error } else { Severity::Warning };
    let excerpt = diagnostic.position.and_then(|position| Some((position.line, diagnostic.file.excerpt(position)?)));
    let report = match excerpt {
        None => Report::new(
            MietteDiagnostic::new(safe_text(&format!("{}: {}", diagnostic.location(), diagnostic.summary())))
                .with_severity(severity),
        ),
        Some((line, parts)) => {
            let [before, inside, after] = parts.map(|part| safe_text(&part.replace('\t', " ")));
            let before = "\n".repeat(line - 1) + &before;
            let label = LabeledSpan::underline((before.len(), inside.len()));
            let source = NamedSource::new(safe_text(&diagnostic.file.name), format!("{before}{inside}{after}\n"));
            Report::new(
                MietteDiagnostic::new(safe_text(&diagnostic.summary())).with_severity(severity).with_label(label),
            )
            .with_source_code(source)
        }
    };
    let theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::none() };
    let handler =
        GraphicalReportHandler::new_themed(theme).with_context_lines(0).with_wrap_lines(false).with_links(false);
    let mut text = String::new();
    handler.render_report(&mut text, report.as_ref()).map_or_else(|_| safe_text(&diagnostic.summary()), |()| text)
}
