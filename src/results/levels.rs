//! The profile's levels and the user's waivers, applied to one finding.

use crate::model::{Finding, Grade, Id, msg};
use crate::plan::profile::{Level, Profile};

/// What could not be told keeps its grade: a level says how bad a fault is, not that there is none.
pub fn apply(finding: Finding, check: Id, profile: &Profile, is_waived: impl Fn(&str) -> bool) -> Finding {
    let Some(code) = finding.code.filter(|_| finding.grade != Grade::Unknown) else { return finding };
    let set_aside = |grade, message| Finding { grade, message, remedy: None, fixes: Vec::new(), ..finding.clone() };
    let (message, name) = (&finding.message, &profile.name);
    match (profile.level_of_cause(check, code), finding.grade) {
        _ if is_waived(code.0) => set_aside(Grade::Waived, msg!("waived by gapcheck_skip: {message}", message)),
        (Level::Off, _) => set_aside(Grade::Waived, msg!("the profile {name} turns off: {message}", name, message)),
        (Level::Fail, Grade::Risk | Grade::Repaired) => Finding { grade: Grade::Fail, ..finding },
        (level, _) => finding.fails_only_if(level != Level::Warn).repaired_if(level == Level::InstallerRepairs),
    }
}
