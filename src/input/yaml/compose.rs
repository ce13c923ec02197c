//! YAML events -> a value: tags, anchors, merge keys and the limits.

use std::collections::HashMap;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::scalar;
use crate::input::lints;
use crate::input::lints::Spot;
use crate::input::notes::{Fault, Remark, Remarks};
use crate::input::value::{Key, MAX_DEPTH, Map, TOO_DEEP, Value};

const MAX_ALIASED_VALUES: usize = 1_000_000;

pub struct Document {
    pub value: Value,
    pub remarks: Remarks,
    pub first_duplicate: Option<Fault>,
}

pub enum Failure {
    /// The parser gave up, at this line and column.
    Syntax(Fault, usize),
    Content(Fault),
}

struct Anchored {
    value: Value,
    size: usize,
    depth: usize,
}

struct Composer<'a> {
    parser: Parser<'a, saphyr_parser::StrInput<'a>>,
    line: usize,
    anchors: HashMap<usize, Anchored>,
    /// Values so far, with aliases expanded; and how many of them came from aliases.
    size: usize,
    aliased: usize,
    remarks: Remarks,
    first_duplicate: Option<Fault>,
}

pub fn compose(text: &str) -> Result<Document, Failure> {
    let parser = Parser::new_from_str(text);
    let (anchors, remarks) = (HashMap::new(), Remarks::new());
    let mut composer = Composer { parser, line: 1, anchors, size: 0, aliased: 0, remarks, first_duplicate: None };
    let mut value = None;
    loop {
        match composer.next()? {
            Event::StreamEnd => break,
            Event::DocumentStart(_) if value.is_some() => {
                return Err(composer.refuse("a second YAML document starts here, and Ansible reads only one"));
            }
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
            event => value = Some(composer.node(event, 0, false)?),
        }
    }
    let Composer { remarks, first_duplicate, .. } = composer;
    Ok(Document { value: value.unwrap_or(Value::Null), remarks, first_duplicate })
}

impl<'a> Composer<'a> {
    fn refuse(&self, cause: &str) -> Failure {
        Failure::Content(Fault::new(self.line, cause))
    }

    fn next(&mut self) -> Result<Event<'a>, Failure> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) if error.info().contains("recursion limit") => {
                Err(Failure::Content(Fault::new(error.marker().line(), TOO_DEEP)))
            }
            Some(Err(error)) => {
                Err(Failure::Syntax(Fault::new(error.marker().line(), error.info()), error.marker().col()))
            }
            None => Ok(Event::StreamEnd),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize, is_unsafe: bool) -> Result<Value, Failure> {
        let size_before = self.size;
        self.size += 1;
        let (value, anchor) = match event {
            Event::Alias(anchor) => return self.alias(anchor, depth),
            Event::Scalar(text, style, anchor, tag) => (self.scalar(&text, style, tag.as_deref(), is_unsafe)?, anchor),
            _ if depth >= MAX_DEPTH => return Err(self.refuse(TOO_DEEP)),
            Event::SequenceStart(anchor, tag) => {
                let is_unsafe = self.is_unsafe_collection(tag.as_deref())? || is_unsafe;
                (self.sequence(depth + 1, is_unsafe)?, anchor)
            }
            Event::MappingStart(anchor, tag) => {
                let is_unsafe = self.is_unsafe_collection(tag.as_deref())? || is_unsafe;
                (self.mapping(depth + 1, is_unsafe)?, anchor)
            }
            _ => return Err(self.refuse("the YAML ends too early")),
        };
        if anchor != 0 {
            let anchored = Anchored { value: value.clone(), size: self.size - size_before, depth: value.depth() };
            self.anchors.insert(anchor, anchored);
        }
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value, Failure> {
        let Some(anchored) = self.anchors.get(&anchor) else { return Err(self.refuse("an alias refers to itself")) };
        self.size += anchored.size;
        self.aliased += anchored.size;
        if self.aliased > MAX_ALIASED_VALUES {
            Err(self.refuse("aliases expand past the limit of 1,000,000 values"))
        } else if depth + anchored.depth > MAX_DEPTH {
            Err(self.refuse(TOO_DEEP))
        } else {
            Ok(anchored.value.clone())
        }
    }

    /// An unknown tag is not named: it is often a password that starts with `!`.
    fn unknown_tag(&self) -> Failure {
        self.refuse("a YAML tag that is unknown, or that does not fit; quote a value that starts with \"!\"")
    }

    fn is_unsafe_collection(&self, tag: Option<&Tag>) -> Result<bool, Failure> {
        match tag {
            Some(tag) if !tag.is_yaml_core_schema() => {
                (tag.suffix == "unsafe").then_some(true).ok_or(self.unknown_tag())
            }
            _ => Ok(false),
        }
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>, is_unsafe: bool) -> Result<Value, Failure> {
        let tag = tag.map(|tag| (tag.is_yaml_core_schema(), tag.suffix.as_str()));
        let value = match tag {
            None if style == ScalarStyle::Plain => match scalar::refusal(text) {
                Some(cause) => return Err(self.refuse(cause)),
                None => scalar::resolve(text),
            },
            None => Value::text(text),
            Some((true, tag)) => scalar::tagged(tag, text).ok_or_else(|| self.unknown_tag())?,
            Some((_, "" | "!" | "unsafe")) => scalar::resolve(text),
            Some((_, "vault" | "vault-encrypted")) => Value::Vault(text.into()),
            Some(_) => return Err(self.unknown_tag()),
        };
        Ok(match value {
            Value::Text(text) if is_unsafe || tag == Some((false, "unsafe")) => Value::Unsafe(text),
            other => other,
        })
    }

    fn sequence(&mut self, depth: usize, is_unsafe: bool) -> Result<Value, Failure> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Value::List(items.into())),
                event => items.push(self.node(event, depth, is_unsafe)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize, is_unsafe: bool) -> Result<Value, Failure> {
        let (mut merged, mut own) = (Map::new(), Map::new());
        loop {
            match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(text, ScalarStyle::Plain, _, None) if text == "<<" => {
                    let event = self.next()?;
                    let sources = self.node(event, depth - 1, is_unsafe)?;
                    self.merge(&sources, &mut merged)?;
                }
                event => {
                    let line = self.line;
                    let key = self.node(event, depth, false)?.into_key(line).ok_or_else(|| {
                        self.refuse("a key is a list or a mapping; quote a value that starts with \"{{\"")
                    })?;
                    if own.contains_key(&key) {
                        self.note_duplicate(&key);
                    }
                    let value = self.value_of(&key, depth, is_unsafe)?;
                    own.insert(key, value);
                }
            }
        }
        if !merged.is_empty() {
            merged.extend(own);
            own = merged;
        }
        own.shrink_to_fit();
        Ok(Value::Map(Arc::new(own)))
    }

    fn value_of(&mut self, key: &Key, depth: usize, is_unsafe: bool) -> Result<Value, Failure> {
        let event = self.next()?;
        let Event::Scalar(written, ScalarStyle::Plain, _, None) = event.clone() else {
            return self.node(event, depth, is_unsafe);
        };
        let value = self.node(event, depth, is_unsafe)?;
        self.remarks.extend(lints::in_value(&key.name, &written, &value, Spot::Yaml).map(|remark| (self.line, remark)));
        Ok(value)
    }

    fn merge(&self, sources: &Value, merged: &mut Map) -> Result<(), Failure> {
        let sources = if let Value::List(sources) = sources { sources } else { std::slice::from_ref(sources) };
        for source in sources.iter().rev() {
            let Value::Map(source) = source else { return Err(self.refuse("\"<<\" merges only mappings")) };
            merged.extend(source.iter().map(|(key, value)| (key.clone(), value.clone())));
        }
        Ok(())
    }

    fn note_duplicate(&mut self, key: &Key) {
        let cause = format!("the key \"{}\" is repeated", key.name);
        self.first_duplicate.get_or_insert_with(|| Fault::new(self.line, &cause));
        let remark = Remark::suspicious(format!("{cause}, and Ansible keeps only the last"), "remove or join them");
        self.remarks.push((self.line, remark));
    }
}
