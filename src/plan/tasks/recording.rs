//! Shares a walk among like hosts.
//!
//! A walk follows from the answers to its questions: conditions and templates. Another host takes the same walk if
//! those questions that read a variable in which it differs get the same answers, so only these are asked again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::evaluator::Evaluator;
use super::lens::ALL_NAMES;
use super::subject::{Own, Subject};
use super::view::{Doubt, Guard, History, Truth, View};
use crate::input::value::Value;

enum Answered {
    Condition(Arc<Guard>, Truth),
    Template(View, Value, Result<Json, Doubt>),
}

#[derive(Default)]
pub struct Recording {
    pub history: Arc<History>,
    questions: Vec<Answered>,
    /// Each variable that was read, with the questions that read it.
    variables: IndexMap<Arc<str>, (Option<Own>, Vec<usize>)>,
}

impl Recording {
    pub fn holds_for(&self, subject: &Subject) -> bool {
        let (mut evaluator, mut asked) = (Evaluator::new(subject, &self.history), HashSet::new());
        let differing =
            self.variables.iter().filter(|(name, (own, _))| &***name == ALL_NAMES || !subject.has(name, own.as_ref()));
        differing.flat_map(|(_, (_, questions))| questions).filter(|index| asked.insert(**index)).all(|index| {
            let reads = &mut IndexSet::new();
            match &self.questions[*index] {
                Answered::Condition(guard, truth) => evaluator.own_truth(guard, reads) == *truth,
                Answered::Template(view, value, answer) => evaluator.render(view, value, reads) == *answer,
            }
        })
    }
}

/// Answers a walk's questions, and records them.
pub struct Recorder<'a> {
    pub subject: &'a Subject,
    pub recording: Recording,
    evaluator: Evaluator,
    /// By guard.
    truths: HashMap<usize, Truth>,
}

impl<'a> Recorder<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        let recording = Recording::default();
        Self { subject, evaluator: Evaluator::new(subject, &recording.history), recording, truths: HashMap::new() }
    }

    /// With all the conditions around it.
    pub fn truth(&mut self, guard: &Arc<Guard>) -> Truth {
        guard.chain().into_iter().fold(Truth::True, |outer, guard| outer.and(|| self.own_truth(guard)))
    }

    pub fn own_truth(&mut self, guard: &Arc<Guard>) -> Truth {
        if let Some(truth) = self.truths.get(&guard.id) {
            return truth.clone();
        }
        let mut reads = IndexSet::new();
        let truth = self.evaluator.own_truth(guard, &mut reads);
        self.record(Answered::Condition(guard.clone(), truth.clone()), reads);
        self.truths.insert(guard.id, truth.clone());
        truth
    }

    pub fn render(&mut self, view: &View, value: &Value) -> Result<Json, Doubt> {
        let mut reads = IndexSet::new();
        let answer = self.evaluator.render(view, value, &mut reads);
        self.record(Answered::Template(view.clone(), value.clone(), answer.clone()), reads);
        answer
    }

    fn record(&mut self, question: Answered, reads: IndexSet<Arc<str>>) {
        let Recording { questions, variables, .. } = &mut self.recording;
        for name in reads {
            variables
                .entry(name)
                .or_insert_with_key(|name| (self.subject.own(name), Vec::new()))
                .1
                .push(questions.len());
        }
        questions.push(question);
    }
}
