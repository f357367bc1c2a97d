//! From a template's text to its tree.

use super::TemplateError::{self, Syntax};
use serde_json::Value;
use std::iter::Peekable;
use std::vec::IntoIter;

const DEEPEST: usize = 50;

pub enum Node {
    Text(String),
    Print(Pipeline),
    Block { keyword: Keyword, pipeline: Pipeline, body: Vec<Node>, otherwise: Vec<Node> },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    If,
    With,
    Range,
}

#[derive(Default)]
pub struct Pipeline {
    /// The variables that get its value.
    pub variables: Vec<String>,
    /// With `:=`, and not with `=`.
    pub declares: bool,
    pub commands: Vec<Vec<Term>>,
}

pub enum Term {
    Literal(Value),
    Function(String),
    /// A value, and the fields to follow from it.
    Dot(Vec<String>),
    Variable(String, Vec<String>),
    Group(Pipeline, Vec<String>),
}

#[derive(Clone, PartialEq)]
enum Token {
    Text(String),
    Word(String),
    Quoted(String),
    Sign(char),
    /// The fields after a closing parenthesis.
    Close(String),
    EndOfAction,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_.$-+".contains(character)
}

fn tokens(mut rest: &str) -> Result<Vec<Token>, TemplateError> {
    let mut tokens = Vec::new();
    while let Some((text, action)) = rest.split_once("{{") {
        let trimmed = action.strip_prefix('-').filter(|it| it.starts_with(char::is_whitespace));
        tokens.push(Token::Text(if trimmed.is_some() { text.trim_end() } else { text }.to_owned()));
        rest = action_tokens(trimmed.unwrap_or(action), &mut tokens)?;
    }
    tokens.push(Token::Text(rest.to_owned()));
    Ok(tokens)
}

/// Returns the text after the action.
fn action_tokens<'a>(mut rest: &'a str, tokens: &mut Vec<Token>) -> Result<&'a str, TemplateError> {
    let word_length = |text: &str| text.find(|it| !is_in_word(it)).unwrap_or(text.len());
    loop {
        rest = rest.trim_start();
        if let Some(after) = rest.strip_prefix("-}}").map(str::trim_start).or(rest.strip_prefix("}}")) {
            tokens.push(Token::EndOfAction);
            return Ok(after);
        }
        let (token, length) = match rest.chars().next().ok_or(Syntax("an action is not closed"))? {
            '/' if rest.starts_with("/*") => {
                rest = rest.split_once("*/").ok_or(Syntax("a comment is not closed"))?.1;
                continue;
            }
            '"' => {
                let mut texts = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                let text = texts.next().and_then(Result::ok).ok_or(Syntax("a quoted text is not valid"))?;
                (Token::Quoted(text), texts.byte_offset())
            }
            '`' => {
                let (text, _) = rest[1..].split_once('`').ok_or(Syntax("a quoted text is not closed"))?;
                (Token::Quoted(text.to_owned()), text.len() + 2)
            }
            ')' => (Token::Close(rest[1..=word_length(&rest[1..])].to_owned()), word_length(&rest[1..]) + 1),
            ':' if rest.starts_with(":=") => (Token::Sign(':'), 2),
            sign @ ('(' | '|' | ',' | '=') => (Token::Sign(sign), 1),
            character if is_in_word(character) => {
                (Token::Word(rest[..word_length(rest)].to_owned()), word_length(rest))
            }
            _ => return Err(Syntax("an action has a character that it cannot have")),
        };
        tokens.push(token);
        rest = &rest[length..];
    }
}

struct Parser {
    tokens: Peekable<IntoIter<Token>>,
    depth: usize,
}

/// What has ended a list of nodes.
#[derive(PartialEq)]
enum Ending {
    Else,
    End,
    EndOfText,
}

pub fn parse(text: &str) -> Result<Vec<Node>, TemplateError> {
    match (Parser { tokens: tokens(text)?.into_iter().peekable(), depth: 0 }).nodes()? {
        (nodes, Ending::EndOfText) => Ok(nodes),
        _ => Err(Syntax("an `else` or `end` has no block")),
    }
}

fn keyword(token: Option<&Token>) -> Option<Keyword> {
    let Some(Token::Word(word)) = token else { return None };
    [("if", Keyword::If), ("with", Keyword::With), ("range", Keyword::Range)]
        .into_iter()
        .find(|(name, _)| name == word)
        .map(|it| it.1)
}

fn fields(path: &str) -> Vec<String> {
    path.split('.').filter(|step| !step.is_empty()).map(str::to_owned).collect()
}

impl Parser {
    fn take(&mut self, token: &Token) -> bool {
        self.tokens.next_if_eq(token).is_some()
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Parser) -> Result<T, TemplateError>) -> Result<T, TemplateError> {
        self.depth += 1;
        let parsed = if self.depth > DEEPEST { Err(Syntax("it nests too deep")) } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    fn nodes(&mut self) -> Result<(Vec<Node>, Ending), TemplateError> {
        let mut nodes = Vec::new();
        loop {
            if let Some(Token::Text(text)) = self.tokens.next_if(|token| matches!(token, Token::Text(_))) {
                nodes.push(Node::Text(text));
            } else if self.tokens.peek().is_none() {
                return Ok((nodes, Ending::EndOfText));
            } else if self.take(&Token::EndOfAction) {
            } else if self.take(&Token::Word("end".into())) {
                return Ok((nodes, Ending::End));
            } else if self.take(&Token::Word("else".into())) {
                return Ok((nodes, Ending::Else));
            } else if let Some(keyword) = keyword(self.tokens.peek()) {
                nodes.push(self.nested(|parser| parser.block(keyword))?);
            } else {
                nodes.push(Node::Print(self.pipeline()?));
                if !self.take(&Token::EndOfAction) {
                    return Err(Syntax("an action has more in it than one pipeline"));
                }
            }
        }
    }

    fn block(&mut self, kind: Keyword) -> Result<Node, TemplateError> {
        self.tokens.next();
        let pipeline = self.pipeline()?;
        let (body, ending) = self.nodes()?;
        let (otherwise, ending) = match (ending, keyword(self.tokens.peek())) {
            // `else if` shares its `end` with the first `if`.
            (Ending::Else, Some(next)) => (vec![self.nested(|parser| parser.block(next))?], Ending::End),
            (Ending::Else, None) => self.nodes()?,
            (ending, _) => (Vec::new(), ending),
        };
        if ending != Ending::End {
            return Err(Syntax("a block has no `end`"));
        }
        Ok(Node::Block { keyword: kind, pipeline, body, otherwise })
    }

    fn pipeline(&mut self) -> Result<Pipeline, TemplateError> {
        let (mut pipeline, mut command) = (Pipeline::default(), Vec::new());
        let ends = |token: &Token| matches!(token, Token::EndOfAction | Token::Close(_) | Token::Text(_));
        while let Some(token) = self.tokens.next_if(|token| !ends(token)) {
            match token {
                Token::Sign('|') => pipeline.commands.push(std::mem::take(&mut command)),
                Token::Sign(sign @ (',' | ':' | '=')) => {
                    let Some(Term::Variable(name, _)) = command.pop() else {
                        return Err(Syntax("only a variable can be set"));
                    };
                    pipeline.variables.push(name);
                    pipeline.declares = sign == ':';
                }
                Token::Quoted(text) => command.push(Term::Literal(text.into())),
                Token::Word(word) => command.push(term(&word)),
                _ => {
                    let inner = self.nested(Parser::pipeline)?;
                    let Some(Token::Close(path)) = self.tokens.next() else {
                        return Err(Syntax("a parenthesis is not closed"));
                    };
                    command.push(Term::Group(inner, fields(&path)));
                }
            }
        }
        pipeline.commands.push(command);
        if pipeline.commands.iter().any(Vec::is_empty) { Err(Syntax("a command is missing")) } else { Ok(pipeline) }
    }
}

fn term(word: &str) -> Term {
    if word.starts_with('.') {
        return Term::Dot(fields(word));
    }
    if word.starts_with('$') {
        let (name, path) = word.split_once('.').unwrap_or((word, ""));
        return Term::Variable(name.to_owned(), fields(path));
    }
    match word {
        "nil" => Term::Literal(Value::Null),
        _ => serde_json::from_str(word).map_or_else(|_| Term::Function(word.to_owned()), Term::Literal),
    }
}
