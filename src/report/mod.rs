//! Results -> terminal, JSON, JUnit, HTML and the fix playbook.

mod causes;
pub mod diff;
mod grid;
pub mod html;
pub mod json;
pub mod junit;
pub mod names;
pub mod needs;
pub mod openings;
pub mod playbook;
pub mod recheck;
pub mod screen;
mod summary;
pub mod terminal;
#[cfg(test)]
mod testing;

use crate::model::Reason;

/// As in the JSON report.
fn reason_name(reason: Reason) -> &'static str {
    match reason {
        Reason::Risk => "risk",
        Reason::InstallerRepairs => "installer-repairs",
        Reason::Unverified => "unverified",
        Reason::NotApplicable => "not-applicable",
        Reason::Waived => "waived",
        Reason::Blocked => "blocked",
    }
}
