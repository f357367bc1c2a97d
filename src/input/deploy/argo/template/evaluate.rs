//! Runs a template's tree.

use super::functions::{self, is_true, printed, within_unknown};
use super::parse::{Keyword, Node, Pipeline, Term};
use super::{LONGEST, TemplateError};
use serde_json::Value;

/// Loops within loops could otherwise run for ever without printing anything.
const MOST_STEPS: usize = 100_000;

struct Run {
    output: String,
    /// The innermost last.
    variables: Vec<(String, Value)>,
    steps: usize,
}

pub fn run(nodes: &[Node], parameters: &Value) -> Result<String, TemplateError> {
    let mut run = Run { output: String::new(), variables: vec![("$".into(), parameters.clone())], steps: 0 };
    run.nodes(nodes, parameters)?;
    Ok(run.output)
}

fn follow(mut value: Value, fields: &[String]) -> Value {
    for field in fields {
        value =
            within_unknown(&value, field).unwrap_or_else(|| value.get_mut(field).map(Value::take).unwrap_or_default());
    }
    value
}

impl Run {
    fn nodes(&mut self, nodes: &[Node], dot: &Value) -> Result<(), TemplateError> {
        for node in nodes {
            match node {
                Node::Text(text) => self.output += text,
                Node::Print(pipeline) => {
                    let value = self.pipeline(pipeline, dot)?;
                    if pipeline.variables.is_empty() {
                        self.output += &printed(&value);
                    }
                }
                Node::Block { keyword, pipeline, body, otherwise } => {
                    let outer = self.variables.len();
                    self.block(*keyword, pipeline, (body, otherwise), dot)?;
                    self.variables.truncate(outer);
                }
            }
            self.step()?;
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), TemplateError> {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.output.len() > LONGEST { Err(TemplateError::TooLarge) } else { Ok(()) }
    }

    fn block(
        &mut self,
        keyword: Keyword,
        pipeline: &Pipeline,
        (body, otherwise): (&[Node], &[Node]),
        dot: &Value,
    ) -> Result<(), TemplateError> {
        let value = self.pipeline(pipeline, dot)?;
        if !is_true(&value)? {
            return self.nodes(otherwise, dot);
        }
        let entries: Vec<(Value, Value)> = match (keyword, value) {
            (Keyword::If, _) => return self.nodes(body, dot),
            (Keyword::With, value) => return self.nodes(body, &value),
            (Keyword::Range, Value::Array(items)) => {
                items.into_iter().enumerate().map(|(index, it)| (index.into(), it)).collect()
            }
            (Keyword::Range, Value::Object(fields)) => fields.into_iter().map(|(name, it)| (name.into(), it)).collect(),
            (Keyword::Range, _) => return Err(TemplateError::BadArgument("range".into())),
        };
        let outer = self.variables.len();
        for (key, item) in entries {
            // One variable gets the item. Of two, the first gets its key.
            self.variables.extend(pipeline.variables.iter().rev().cloned().zip([item.clone(), key]));
            self.nodes(body, &item)?;
            self.variables.truncate(outer);
            self.step()?;
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Value, TemplateError> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(match &command[..] {
                [Term::Function(name), terms @ ..] => {
                    let mut arguments = terms.iter().map(|term| self.term(term, dot)).collect::<Result<Vec<_>, _>>()?;
                    arguments.extend(piped);
                    functions::call(name, &arguments)?
                }
                [term] if piped.is_none() => self.term(term, dot)?,
                _ => return Err(TemplateError::Syntax("only a function takes arguments")),
            });
        }
        let value = piped.unwrap_or_default();
        if let [name] = &pipeline.variables[..] {
            match self.variables.iter_mut().rfind(|(held, _)| held == name).filter(|_| !pipeline.declares) {
                Some((_, held)) => *held = value.clone(),
                None => self.variables.push((name.clone(), value.clone())),
            }
        }
        Ok(value)
    }

    fn term(&mut self, term: &Term, dot: &Value) -> Result<Value, TemplateError> {
        Ok(match term {
            Term::Literal(value) => value.clone(),
            Term::Function(name) => functions::call(name, &[])?,
            Term::Dot(fields) => follow(dot.clone(), fields),
            Term::Group(pipeline, fields) => follow(self.pipeline(pipeline, dot)?, fields),
            Term::Variable(name, fields) => {
                let (_, value) = self
                    .variables
                    .iter()
                    .rfind(|(held, _)| held == name)
                    .ok_or(TemplateError::Syntax("a variable is not set"))?;
                follow(value.clone(), fields)
            }
        })
    }
}
