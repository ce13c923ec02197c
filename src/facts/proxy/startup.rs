//! Which assignments of proxy variables take effect, from the probe's outline of the start-up files.

use std::collections::HashMap;

/// Bounds functions that call each other over and over.
const MAX_ASSIGNMENTS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub file: &'a str,
    pub name: &'a str,
    /// Empty for `unset`.
    pub value: &'a str,
}

/// A function whose end has not been seen yet.
struct Definition<'a> {
    name: &'a str,
    open_braces: usize,
    body: Vec<Assignment<'a>>,
}

#[derive(Default)]
struct Shell<'a> {
    functions: HashMap<&'a str, Vec<Assignment<'a>>>,
    defining: Option<Definition<'a>>,
    done: Vec<Assignment<'a>>,
}

/// In order. Conditions are not evaluated, so what a function sets counts wherever the function is named. An indented
/// `unset` may be conditional, and is not in the outline.
pub fn assignments(outline: &str) -> Vec<Assignment<'_>> {
    let lines: Vec<(&str, &str)> = outline.lines().filter_map(|line| line.split_once('\t')).collect();
    let mut shell = Shell::default();
    for of_one_file in lines.chunk_by(|a, b| a.0 == b.0) {
        for (file, line) in of_one_file {
            line.split('\t').for_each(|word| shell.read(file, word, line.starts_with("unset\t")));
        }
        shell.give_up_definition();
    }
    shell.done
}

impl<'a> Shell<'a> {
    fn read(&mut self, file: &'a str, word: &'a str, unsets: bool) {
        if let Some((name, value)) = word.split_once('=') {
            self.assign(&[Assignment { file, name, value }]);
        } else if let Some(name) = word.strip_suffix("()") {
            if self.defining.as_ref().is_some_and(|definition| definition.open_braces == 0) {
                self.give_up_definition();
            }
            // One within another counts as a part of it.
            self.defining.get_or_insert(Definition { name, open_braces: 0, body: Vec::new() });
        } else if let ("{" | "}", Some(definition)) = (word, &mut self.defining) {
            definition.open_braces = definition.open_braces.saturating_add_signed(if word == "{" { 1 } else { -1 });
            if let Some(ended) = self.defining.take_if(|definition| definition.open_braces == 0) {
                self.functions.insert(ended.name, ended.body);
            }
        } else if unsets && word.to_lowercase().ends_with("_proxy") {
            self.assign(&[Assignment { file, name: word, value: "" }]);
        } else if let Some(body) = self.functions.get(word).cloned() {
            self.assign(&body);
        }
    }

    fn assign(&mut self, more: &[Assignment<'a>]) {
        let list = self.defining.as_mut().map_or(&mut self.done, |definition| &mut definition.body);
        list.extend(more);
        list.drain(..list.len().saturating_sub(MAX_ASSIGNMENTS));
    }

    /// What follows a function whose end was not found may well be outside it.
    fn give_up_definition(&mut self) {
        if let Some(definition) = self.defining.take() {
            self.assign(&definition.body);
        }
    }
}
