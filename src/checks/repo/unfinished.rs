//! A trial that was cut short shows neither that the install will work nor that it will break. Each check that
//! rests on it reports the same cause.

use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial::Outcome;
use crate::model::{Finding, causes, msg};

causes!(PackageTrialTimedOut, PackageManagerLockedOrFull);

pub fn finding(outcome: &Outcome, manager: Manager) -> Option<Finding> {
    match outcome {
        Outcome::TimedOut => Some(timed_out(manager)),
        Outcome::LockedOrFull(said) => Some(locked_or_full(manager, said)),
        _ => None,
    }
}

pub fn timed_out(manager: Manager) -> Finding {
    let refresh = if manager == Manager::Apt { "apt-get update".to_owned() } else { format!("{manager} makecache") };
    let message = msg!("{manager} did not finish in the time allowed, which -T raises", manager);
    Finding::unknown(Cause::PackageTrialTimedOut, message)
        .remedy(msg!("# See what it waits for, such as a slow mirror or a plug-in:\n{refresh}", refresh))
}

pub fn locked_or_full(manager: Manager, said: &str) -> Finding {
    let message = msg!("{manager} could not be tried: {said}", manager, said);
    Finding::unknown(Cause::PackageManagerLockedOrFull, message).remedy(msg!(
        "# Let any other run of {manager} finish, and make room for its downloads in /var/tmp.\ndf -h /var/tmp /tmp",
        manager
    ))
}
