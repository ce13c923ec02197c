//! The packages that a manager could not find: which are absent, which hidden, and which there in another version.

use wildmatch::WildMatch;

use super::common::{setup, yum_repositories};
use crate::checks::Node;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial::{Filter, Transaction, Trial};
use crate::facts::packages::yum::reachability::Reachability;
use crate::facts::packages::yum::repository::{Repository, list};
use crate::model::{Fact, Finding, Findings, Message, causes, msg};
use crate::plan::supply::Package;
use crate::util::shell::quote;
use crate::util::version;

causes!(
    PackageNotOffered,
    PackageVersionNotOffered,
    PackageFilteredOut,
    /// Only a repository on the internet, which was not tried, may have it.
    PackageOnlyPublic,
);

/// How many versions on each side of the missing one are named.
const NEIGHBOURS: usize = 2;

/// The command with which a user can try the transaction.
pub fn retry(manager: Manager, transaction: &Transaction) -> String {
    let words = transaction.specs().into_iter().map(quote).collect::<Vec<_>>().join(" ");
    match manager {
        Manager::Apt => format!("apt-get update && apt-get --simulate install {words}"),
        _ => format!("{manager} clean expire-cache && {manager} --assumeno install {words}"),
    }
}

/// Without a command where the node lacks the repository until the installer has added it.
pub fn remedy(advice: Message, transaction: &Transaction, manager: Manager) -> Message {
    match transaction.packages.iter().all(|package| package.repositories.is_empty()) {
        true => msg!("# {advice} Then try it:\n{retry}", advice, retry = retry(manager, transaction)),
        false => msg!("# {advice}", advice),
    }
}

/// One finding for each name. Those that no repository offers share their words, so that the result says it once.
pub fn judge(
    node: &Node,
    manager: Manager,
    trial: &Trial,
    transaction: &Transaction,
    names: Vec<(&str, Option<Filter>)>,
) -> Fact<Findings> {
    let all = (manager != Manager::Apt).then(|| yum_repositories(node, manager)).transpose()?;
    let fail = |cause: Cause, message, advice| Finding::fail(cause, message, remedy(advice, transaction, manager));
    let is_untried =
        |id: &String| setup(node, manager).repositories.iter().any(|it| it.id == *id && it.address.is_none());
    let (mut others, mut absent, mut public) = (Findings::default(), Vec::new(), Vec::new());
    for (word, filter) in names {
        let package = transaction.find(word).cloned().unwrap_or_else(|| Package::parse(word, manager == Manager::Apt));
        let offered = trial.versions_of(&package.name);
        if let Some(filter) = all.as_ref().and_then(|all| filter_on(&package.name, all)).or(filter) {
            let advice = msg!("Lift the filter in the manager's configuration or repository file.");
            others.add(fail(Cause::PackageFilteredOut, hidden(word, filter), advice).about(word));
        } else if trial.is_pinned_away(&package.name) {
            let advice = msg!("Remove its pin from /etc/apt/preferences or /etc/apt/preferences.d.");
            let message = msg!("{word} is hidden by a pin with a priority below zero", word);
            others.add(fail(Cause::PackageFilteredOut, message, advice).about(word));
        } else if let Some(wanted) = package.version.as_deref().filter(|_| !offered.is_empty()) {
            let (name, near) = (&package.name, Message::some_of(nearest(wanted, &offered), 2 * NEIGHBOURS));
            let message = msg!("the repository has {name} {near}; the inventory asks for {wanted}", name, near, wanted);
            let advice = match &package.variable {
                Some(variable) => {
                    msg!("Add that version to the mirror, or set {variable} to one that it has.", variable)
                }
                None => msg!("Add that version to the mirror, or ask for one that it has."),
            };
            others.add(fail(Cause::PackageVersionNotOffered, message, advice).about(&package.spec));
        } else if package.repositories.iter().any(is_untried) {
            public.push(package.spec);
        } else {
            absent.push(package.spec);
        }
    }
    let advice = msg!("Add it to the mirror, with its dependencies, and rebuild the metadata.");
    let message = msg!("no repository offers {absent}", absent = Message::some_of(&absent, 20));
    let message =
        trial.foreign_architecture().map_or(message.clone(), |said| msg!("{message} ({said})", message, said));
    let finding = fail(Cause::PackageNotOffered, message, advice);
    let mut found: Findings = absent.iter().map(|name| finding.clone().about(name)).collect();
    found.add(others);
    let message =
        msg!("only the installer's repository on the internet may have {names}", names = Message::some_of(&public, 20));
    found.add((!public.is_empty()).then(|| Finding::unverified(Cause::PackageOnlyPublic, message)));
    Ok(found)
}

/// `offered` has the oldest first.
fn nearest<'a>(wanted: &str, offered: &'a [&'a str]) -> &'a [&'a str] {
    let numbers = |version: &str| version::numbers(version.rsplit(':').next().unwrap_or_default());
    let place = offered.partition_point(|version| numbers(version) < numbers(wanted));
    &offered[place.saturating_sub(NEIGHBOURS)..offered.len().min(place + NEIGHBOURS)]
}

fn hidden(name: &str, filter: Filter) -> Message {
    match filter {
        Filter::Exclude => msg!("{name} is hidden by exclude=", name),
        Filter::Include => msg!("{name} is hidden by includepkgs=", name),
        Filter::Module => msg!("{name} is hidden by modular filtering", name),
        Filter::ExcludeOrModule => msg!("{name} is hidden by exclude= or modular filtering", name),
        Filter::VersionLock => msg!("{name} is hidden by versionlock", name),
    }
}

/// The option that keeps this name out of every repository. yum 3 does not say, and dnf calls both `exclude`.
fn filter_on(name: &str, all: &Reachability) -> Option<Filter> {
    let everywhere = |hides: &dyn Fn(&Repository) -> bool| {
        !all.repositories.is_empty() && all.repositories.iter().all(|each| hides(&each.repository))
    };
    let matches = |patterns: &str| list(patterns).iter().any(|pattern| WildMatch::new(pattern).matches(name));
    if everywhere(&|own| own.option("exclude").or(own.option("excludepkgs")).is_some_and(matches)) {
        Some(Filter::Exclude)
    } else {
        everywhere(&|own| own.option("includepkgs").is_some_and(|patterns| !matches(patterns)))
            .then_some(Filter::Include)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::packages::samples::{GOOD, yum_node};

    #[test]
    fn a_filter_is_named_only_when_no_repository_is_free_of_it() {
        let filter = |main, second: &str| {
            let readings = yum_node("yum", main, &[GOOD, &format!("[b]\nbaseurl=http://b\n{second}")]);
            filter_on("socat", &Reachability::read(&readings, Manager::Yum, &Default::default()).unwrap())
        };
        assert_eq!(
            [filter("exclude=kernel* soc*", ""), filter("includepkgs=a,b", "")],
            [Some(Filter::Exclude), Some(Filter::Include)]
        );
        assert_eq!(
            [filter("exclude=kernel*", ""), filter("", "exclude=socat"), filter("includepkgs=s*", "")],
            [None; 3]
        );
    }

    #[test]
    fn the_versions_on_both_sides_are_the_nearest() {
        let offered = ["3:1.9.0-1", "3:1.19.9-0", "3:1.20.0-0", "3:1.20.2-0", "3:1.20.10-0", "3:1.21.0-0"];
        assert_eq!(nearest("1.20.1", &offered), &offered[1..5]);
        assert_eq!(nearest("3:2.0.*", &offered), &offered[4..]);
    }
}
