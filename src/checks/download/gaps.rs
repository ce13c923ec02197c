//! The entries of a download list that could not be worked out.

use indexmap::IndexMap;

use crate::model::{Finding, Message, causes, msg};
use crate::plan::Plan;
use crate::plan::supply::Gap;

causes!(DownloadUndefined, DownloadUnknown);

/// One finding for each cause, however many entries it spoils.
pub fn findings<'a>(gaps: impl IntoIterator<Item = &'a Gap>, plan: &Plan) -> Vec<Finding> {
    let mut by_cause: IndexMap<(bool, &str), Vec<&Gap>> = IndexMap::new();
    for gap in gaps {
        // A version that has no checksum lacks one in several tables.
        let cause = gap.cause.split(" in ").next().unwrap_or_default();
        by_cause.entry((gap.stops_installer, cause)).or_default().push(gap);
    }
    let finding = |((stops, subject), gaps): ((bool, &str), Vec<&Gap>)| {
        let (names, first) = (Message::some_of(gaps.iter().map(|gap| &gap.name), 6), gaps[0]);
        let cause = match &first.place {
            Some(place) => msg!("{cause} ({place})", cause = first.cause, place),
            None => Message::verbatim(&first.cause),
        };
        let finding = if stops {
            let message = msg!("the installer will stop at its list of downloads, for {names}: {cause}", names, cause);
            let remedy = msg!(
                "# Choose a version that this release has a checksum for, on this architecture, or define what is missing."
            );
            Finding::fail(Cause::DownloadUndefined, message, remedy)
        } else {
            let unknown =
                Finding::unverified(Cause::DownloadUnknown, msg!("cannot work out {names}: {cause}", names, cause));
            if plan.tree.is_some() || plan.takes_no_tree { unknown } else { unknown.remedy(name_the_tree()) }
        };
        finding.about(subject)
    };
    by_cause.into_iter().map(finding).collect()
}

pub fn name_the_tree() -> Message {
    msg!("# Give the installer's own folder with --installer-dir DIR.")
}
