//! A playbook held against one inventory.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ansible::AnsibleNeeds;
use super::assertions::{ASSERTIONS, objections};
use super::follower::Follower;
use super::groups::{self, Misplaced};
use super::playbook::Playbook;
use super::rules::Rules;
use super::step::{Interest, Walk};
use super::subject::Subject;
use crate::input::Host;
use crate::input::tree::Tree;
use crate::plan::ansible_facts::AnsibleFacts;
use crate::plan::supply::Objection;

/// What the playbook makes of the inventory before any node is asked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    /// False when the playbook could not be read, which is then the one objection.
    pub is_followed: bool,
    pub objections: Vec<Objection>,
    pub misplaced: Vec<Misplaced>,
    pub ansible: Option<AnsibleNeeds>,
}

pub struct Tasks {
    follower: Follower,
    /// In the order of the plan's nodes.
    subjects: Vec<Subject>,
    misplaced: Vec<Misplaced>,
}

impl Tasks {
    /// The error names the file.
    pub fn read(
        tree: &Arc<Tree>,
        file: &str,
        rules: &Rules,
        roles: &IndexMap<String, Vec<String>>,
        hosts: &[Host],
        own_roles: &[&[String]],
    ) -> Result<Self, String> {
        let follower = Follower::new(Playbook::read(tree, file)?, rules.clone());
        let (subjects, misplaced) = groups::settle(&follower, hosts, own_roles, roles);
        Ok(Self { follower, subjects, misplaced })
    }

    pub fn walk(&self, interest: &Interest, index: usize, facts: &AnsibleFacts) -> Arc<Walk> {
        self.follower.walk(interest, &Subject { facts: Arc::new(facts.0.clone()), ..self.subjects[index].clone() })
    }

    /// The assertions that stop at a node with these facts.
    pub fn objections(&self, index: usize, facts: &AnsibleFacts) -> Vec<Objection> {
        objections(&self.walk(&ASSERTIONS, index, facts), &self.follower.rules, true)
    }

    /// With only the facts that hold for every host.
    pub fn review(&self, hosts: &[Host]) -> Review {
        let facts = &AnsibleFacts::default();
        let Follower { playbook, rules, .. } = &self.follower;
        let of_host = |index| objections(&self.walk(&ASSERTIONS, index, facts), rules, false);
        let each: Vec<_> = (0..hosts.len()).into_par_iter().map(of_host).collect();
        let mut all: Vec<Objection> = Vec::new();
        for (node, objection) in
            hosts.iter().zip(each).flat_map(|(node, own)| own.into_iter().map(move |it| (node, it)))
        {
            let position = all.iter().position(|earlier| earlier.is_like(&objection)).unwrap_or(all.len());
            all.extend((position == all.len()).then_some(objection));
            all[position].hosts.push(node.name.clone());
        }
        Review {
            is_followed: true,
            objections: all,
            misplaced: self.misplaced.clone(),
            ansible: AnsibleNeeds::of(playbook, rules),
        }
    }
}

impl Review {
    pub fn unread(file: &str, cause: &str) -> Self {
        let objection = Objection { place: file.into(), doubt: Some(cause.into()), ..Objection::default() };
        Self { objections: vec![objection], ..Self::default() }
    }
}
