//! Shares a walk among like hosts.
//!
//! A walk follows from the answers to its questions: conditions and templates. Another host takes the same walk if
//! those questions that read a variable in which it differs get the same answers, so only these are asked again.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError, RwLock};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::evaluator::Evaluator;
use super::subject::{Own, Subject};
use super::variables::ALL_NAMES;
use super::view::{Doubt, Guard, History, Truth, View};
use crate::input::value::Value;

enum Answered {
    Condition(Arc<Guard>, Truth),
    Template(View, Value, Result<Json, Doubt>),
}

/// Hosts of a few roles share a walk. A question that each host answers anew is not worth remembering more often.
const MAX_REPEATS: usize = 3;

struct Question {
    answered: Answered,
    /// Where it was asked again: the variables that it read, and whether the answer was the same.
    repeats: RwLock<Vec<(Vec<Read>, bool)>>,
}

type Read = (Arc<str>, Option<Own>);

impl Question {
    fn holds_for(&self, subject: &Subject, evaluator: &mut Evaluator) -> bool {
        let repeats = self.repeats.read().unwrap_or_else(PoisonError::into_inner);
        let is_like = |reads: &[Read]| reads.iter().all(|(name, own)| subject.has(name, own.as_ref()));
        if let Some((_, holds)) = repeats.iter().find(|(reads, _)| is_like(reads)) {
            return *holds;
        }
        let has_room = repeats.len() < MAX_REPEATS;
        drop(repeats);
        let mut reads = IndexSet::new();
        let holds = match &self.answered {
            Answered::Condition(guard, truth) => evaluator.own_truth(guard, &mut reads) == *truth,
            Answered::Template(view, value, answer) => evaluator.render(view, value, &mut reads) == *answer,
        };
        if has_room && !reads.contains(ALL_NAMES) {
            let reads = reads.into_iter().map(|name| (name.clone(), subject.own(&name))).collect();
            self.repeats.write().unwrap_or_else(PoisonError::into_inner).push((reads, holds));
        }
        holds
    }
}

#[derive(Default)]
pub struct Recording {
    pub history: Arc<History>,
    questions: Vec<Question>,
    /// Each variable that was read, with the questions that read it.
    variables: IndexMap<Arc<str>, (Option<Own>, Vec<usize>)>,
}

impl Recording {
    pub fn holds_for(&self, subject: &Subject) -> bool {
        let (mut evaluator, mut asked) = (Evaluator::new(subject, &self.history), HashSet::new());
        let differing =
            self.variables.iter().filter(|(name, (own, _))| &***name == ALL_NAMES || !subject.has(name, own.as_ref()));
        let affected = differing.flat_map(|(_, (_, questions))| questions).filter(|index| asked.insert(**index));
        affected.map(|index| &self.questions[*index]).all(|question| question.holds_for(subject, &mut evaluator))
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

    /// Not recorded: no walk turns on it.
    pub fn inputs(&mut self, view: &View, template: &Value) -> Vec<(Arc<str>, Json)> {
        self.evaluator.inputs(view, template)
    }

    fn record(&mut self, answered: Answered, reads: IndexSet<Arc<str>>) {
        let Recording { questions, variables, .. } = &mut self.recording;
        for name in reads {
            variables
                .entry(name)
                .or_insert_with_key(|name| (self.subject.own(name), Vec::new()))
                .1
                .push(questions.len());
        }
        questions.push(Question { answered, repeats: RwLock::default() });
    }
}
