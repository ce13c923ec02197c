//! Which key is on which line of a YAML text.

use std::collections::HashSet;

use saphyr_parser::{Event, Parser};

const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub struct Outline {
    /// Each key and list item, in the order of the text.
    entries: Vec<Entry>,
    /// The line at which reading stopped, and why.
    pub fault: Option<(usize, String)>,
}

struct Entry {
    line: usize,
    depth: usize,
    /// A key, or a position in a list.
    step: String,
}

enum Open {
    Map { keys: HashSet<String>, expects_key: bool },
    List { length: usize },
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        outline.fault = outline.read(text).err();
        outline
    }

    fn read(&mut self, text: &str) -> Result<(), (usize, String)> {
        let mut open: Vec<Open> = Vec::new();
        let mut documents = 0;
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| (error.marker().line(), error.info().to_owned()))?;
            let line = span.start.line();
            let (text, opens) = match event {
                Event::Scalar(text, ..) => (text.into_owned(), None),
                Event::Alias(_) => (String::new(), None),
                Event::MappingStart(..) => (String::new(), Some(Open::Map { keys: HashSet::new(), expects_key: true })),
                Event::SequenceStart(..) => (String::new(), Some(Open::List { length: 0 })),
                Event::MappingEnd | Event::SequenceEnd => {
                    open.pop();
                    continue;
                }
                Event::DocumentStart(_) if documents > 0 => return Err((line, "a second YAML document starts".into())),
                Event::DocumentEnd => {
                    documents += 1;
                    continue;
                }
                _ => continue,
            };
            let step = open.last_mut().map(|parent| parent.step(text, opens.is_some())).transpose();
            let step = step.map_err(|cause| (line, cause))?.flatten();
            self.entries.extend(step.map(|step| Entry { line, depth: open.len(), step }));
            open.extend(opens);
            if open.len() > MAX_DEPTH {
                return Err((line, format!("nesting is over the limit of {MAX_DEPTH} levels")));
            }
        }
        Ok(())
    }

    /// The line of the longest start of this path that the text has.
    pub fn line_of(&self, path: &[String]) -> usize {
        let (mut line, mut matched) = (1, 0);
        for entry in &self.entries {
            if entry.depth <= matched {
                break;
            } else if entry.depth == matched + 1 && path.get(matched) == Some(&entry.step) {
                (line, matched) = (entry.line, entry.depth);
            }
        }
        line
    }
}

impl Open {
    /// The step that leads to this container's next node; `None` for a map's value, whose key was the step.
    fn step(&mut self, text: String, is_container: bool) -> Result<Option<String>, String> {
        match self {
            Self::List { length } => {
                *length += 1;
                Ok(Some((*length - 1).to_string()))
            }
            Self::Map { keys, expects_key } => {
                *expects_key = !*expects_key;
                if *expects_key {
                    Ok(None)
                } else if is_container {
                    Err("a value that starts with {{ must be quoted".into())
                } else if keys.insert(text.clone()) {
                    Ok(Some(text))
                } else {
                    Err(format!("the key \"{text}\" is given twice"))
                }
            }
        }
    }
}
