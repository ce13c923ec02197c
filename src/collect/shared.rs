//! Gives a probe's shared job to one node of each group of like nodes, so that a mirror is not stampeded.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::visit::Visit;
use crate::probe::{Call, SharedJob};
use crate::threads::lock;

/// How many members of a group are tried before the last one's answer stands.
const MAX_ATTEMPTS: usize = 3;

#[derive(Default)]
pub struct Groups {
    /// Group -> the node that was given its job first.
    first: Mutex<HashMap<Vec<u8>, usize>>,
}

fn job_of(visit: &Visit) -> Option<(&'static SharedJob, String, Vec<Call>)> {
    let job = visit.probes().into_iter().find_map(|probe| probe.shared.as_ref())?;
    let (likeness, calls) = (job.plan)(&visit.subject())?;
    Some((job, likeness, calls))
}

impl Groups {
    /// The first of a group starts the job, which goes on beside the rehearsal.
    pub fn join(&self, visit: &mut Visit) {
        let Some((_, likeness, calls)) = job_of(visit) else { return };
        let group = openssl::sha::sha256(likeness.as_bytes()).to_vec();
        visit.group = Some(group.clone());
        let first = *lock(&self.first).entry(group).or_insert(visit.index);
        if first == visit.index {
            visit.start(&calls);
        }
    }

    /// Waits for the jobs, and gives each node's index the index of the node that answers for it.
    pub fn settle(self, visits: &mut [Visit]) -> HashMap<usize, usize> {
        let first = self.first.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut members: HashMap<Vec<u8>, Vec<&mut Visit>> = HashMap::new();
        for visit in visits {
            if let Some(group) = visit.group.clone() {
                members.entry(group).or_default().push(visit);
            }
        }
        let settle_group = |(group, mut members): (Vec<u8>, Vec<&mut Visit>)| {
            members.sort_by_key(|member| member.index != first[&group]);
            let tried = try_members(&mut members);
            // Those that were tried in vain keep their own answer: the fault is theirs.
            let delegate = |position: usize| members[position.min(tried - 1)].index;
            members.iter().enumerate().map(|(position, member)| (member.index, delegate(position))).collect::<Vec<_>>()
        };
        members.into_par_iter().flat_map(settle_group).collect()
    }
}

/// Returns how many members were tried; the first has already started.
fn try_members(members: &mut [&mut Visit]) -> usize {
    let mut tried = 0;
    for member in members.iter_mut().take(MAX_ATTEMPTS) {
        let job = job_of(member);
        if let Some((_, _, calls)) = job.as_ref().filter(|_| tried > 0) {
            member.start(calls);
        }
        member.finish();
        tried += 1;
        if job.is_some_and(|(job, ..)| (job.holds_for_group)(member.readings())) {
            break;
        }
    }
    tried
}
