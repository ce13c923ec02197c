//! Follows an installer's playbook for one host without running any of it, and gives the tasks that would run.
//!
//! Conditions have three values. Whatever rests on a task's result, a fact that was not read or a filter that
//! gapcheck lacks is unknown, never false: such a task is `Possible`.
//!
//! `Tasks::walk` is the way in. Like hosts get the same `Arc<Walk>`.

mod ansible;
mod assertions;
mod evaluator;
mod follower;
mod groups;
mod playbook;
mod recording;
mod review;
mod rules;
mod step;
mod subject;
mod task;
mod variables;
mod view;
mod walker;

pub use ansible::AnsibleNeeds;
pub use groups::Misplaced;
pub use review::{Review, Tasks};
pub use rules::Rules;
pub use step::{Certainty, Interest, Step, Walk};
pub use task::FREE_FORM;
