//! A playbook, and the walks that have been taken through it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::playbook::Playbook;
use super::recording::Recording;
use super::rules::Rules;
use super::step::{Interest, Walk};
use super::subject::Subject;
use super::walker;
use crate::util::threads::lock;

/// With more kinds of host than this, the search would cost more than a walk.
const MAX_KINDS: usize = 64;

type Kind = (Recording, Arc<Walk>);

pub struct Follower {
    pub playbook: Playbook,
    pub rules: Rules,
    /// By interest.
    kinds: Mutex<HashMap<&'static str, Arc<RwLock<Vec<Kind>>>>>,
}

impl Follower {
    pub fn new(playbook: Playbook, rules: Rules) -> Self {
        Self { playbook, rules, kinds: Mutex::default() }
    }

    /// All subjects of one interest must have the same `groups`.
    pub fn walk(&self, interest: &Interest, subject: &Subject) -> Arc<Walk> {
        // The latest first, since like hosts mostly stand together.
        let find =
            |kinds: &[Kind]| kinds.iter().rev().find(|kind| kind.0.holds_for(subject)).map(|kind| kind.1.clone());
        let afresh = || walker::walk(&self.playbook, &self.rules, interest, subject);
        let all = lock(&self.kinds).entry(interest.name).or_default().clone();
        let kinds = all.read().unwrap_or_else(PoisonError::into_inner);
        let (found, searched) = (find(&kinds), kinds.len());
        drop(kinds);
        if let Some(walk) = found {
            return walk;
        } else if searched >= MAX_KINDS {
            return Arc::new(afresh().1);
        }
        // Held during the walk, since the hosts that arrive meanwhile are mostly of the same kind.
        let mut kinds = all.write().unwrap_or_else(PoisonError::into_inner);
        find(&kinds[searched..]).unwrap_or_else(|| {
            let (recording, walk) = afresh();
            let walk = Arc::new(walk);
            kinds.push((recording, walk.clone()));
            walk
        })
    }
}
