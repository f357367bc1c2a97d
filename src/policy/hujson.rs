//! HuJSON, which is JSON with comments and trailing commas, as values that know their line.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

#[derive(Debug, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct PolicyError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

pub struct Document<'a> {
    root: Option<ast::Value<'a>>,
    text: &'a str,
    line_starts: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    value: &'a ast::Value<'a>,
    document: &'a Document<'a>,
    /// Of the field that holds it.
    name: &'a str,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Document<'a>, PolicyError> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let parsed =
            jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| PolicyError {
                line: error.line_display(),
                column: error.column_display(),
                message: format!("this is not valid HuJSON: {}", error.kind().to_string().to_lowercase()),
            })?;
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Document { root: parsed.value, text, line_starts })
    }

    pub fn root(&'a self) -> Result<Node<'a>, PolicyError> {
        let empty = || PolicyError { line: 1, column: 1, message: "this is empty; a policy is one JSON object".into() };
        Ok(Node { value: self.root.as_ref().ok_or_else(empty)?, document: self, name: "the policy" })
    }
}

impl<'a> Node<'a> {
    pub fn line(self) -> usize {
        self.document.line_starts.partition_point(|start| *start <= self.value.start())
    }

    pub fn error(self, message: impl std::fmt::Display) -> PolicyError {
        let line = self.line();
        let column = self.document.text[self.document.line_starts[line - 1]..self.value.start()].chars().count() + 1;
        PolicyError { line, column, message: format!("{}: {message}", self.name) }
    }

    pub fn fields(self) -> Result<Vec<(&'a str, Node<'a>)>, PolicyError> {
        let object = self.value.as_object().ok_or_else(|| self.error("must be an object, in { }"))?;
        let set = object.properties.iter().filter(|field| field.value.as_null_keyword().is_none());
        Ok(set
            .map(|field| (field.name.as_str(), Node { value: &field.value, name: field.name.as_str(), ..self }))
            .collect())
    }

    /// The last field with one of these names, in any letter case.
    pub fn field(self, names: &[&str]) -> Result<Option<Node<'a>>, PolicyError> {
        let is_it = |name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        Ok(self.fields()?.into_iter().rfind(|(name, _)| is_it(name)).map(|(_, node)| node))
    }

    /// The fields of the object under `name`, if there is one.
    pub fn fields_of(self, name: &str) -> Result<Vec<(&'a str, Node<'a>)>, PolicyError> {
        self.field(&[name])?.map_or(Ok(Vec::new()), Node::fields)
    }

    pub fn items(self) -> Result<Vec<Node<'a>>, PolicyError> {
        let list = self.value.as_array().ok_or_else(|| self.error("must be a list, in [ ]"))?;
        Ok(list.elements.iter().map(|value| Node { value, ..self }).collect())
    }

    /// The items of the list under one of `names`, if there is one.
    pub fn items_of(self, names: &[&str]) -> Result<Vec<Node<'a>>, PolicyError> {
        self.field(names)?.map_or(Ok(Vec::new()), Node::items)
    }

    pub fn text(self) -> Result<&'a str, PolicyError> {
        match self.value {
            ast::Value::StringLit(text) => Ok(text.value.trim()),
            ast::Value::NumberLit(number) => Ok(number.value),
            _ => Err(self.error("must be text, in quotes")),
        }
    }

    pub fn is_true(self) -> bool {
        self.value.as_boolean_lit().is_some_and(|it| it.value)
    }

    pub fn texts(self) -> Result<Vec<&'a str>, PolicyError> {
        self.items()?.into_iter().map(Node::text).collect()
    }

    pub fn texts_of(self, names: &[&str]) -> Result<Vec<&'a str>, PolicyError> {
        self.field(names)?.map_or(Ok(Vec::new()), Node::texts)
    }
}
