use super::common::{self, with_manager};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::packages::LOCAL;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::locks::{self, Lock};
use crate::facts::packages::manager::Manager;
use crate::facts::system::processes;
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};

causes!(PackageLockHeld, PackageLockMalformed, PackageDatabaseBroken, DpkgInterrupted, PackageHalfInstalled);

pub const CHECK: Check = Check {
    id: Id::RepoLock,
    title: "The package database is sound and not locked",
    doc: "\
## What it checks
Fails when rpm or dpkg cannot read its database, when dpkg was interrupted, or when a lock file of dnf is malformed.
Warns when a live process holds a lock of yum, dnf, rpm, apt or dpkg, and when a package is half installed. A lock file
whose process has ended is harmless, and passes.

## Why it matters
With a damaged database nothing can be installed. Behind a lock, which automatic updates often hold, the installer
waits or stops with \"Could not get lock\".

## How to fix
Let the process finish. Repair rpm's database with `rpm --rebuilddb`, and finish dpkg's work with
`dpkg --configure -a`.",
    needs: &[Need::Fact(&LOCAL)],
    causes: &[Cause::CODES, common::Cause::CODES],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

const FINISH_DPKG: &str = "dpkg --configure -a\napt-get -f install";

fn judge(node: &Node, manager: Manager) -> Findings {
    let (mut found, mut held) = (Findings::default(), Vec::new());
    for lock in locks::read(node.readings, manager) {
        match lock {
            Ok(Lock::Held { path, pid }) => held.push((path, pid)),
            Ok(Lock::Malformed { path }) => {
                let message = msg!("dnf stops at the malformed lock file {path}", path);
                found.add(Finding::fail(Cause::PackageLockMalformed, message, format!("rm -f {path}")).about(path));
            }
            Err(missing) => found.add(Finding::from(missing)),
        }
    }
    found.add(holder(node.readings, manager, &held));
    let installed = Installed::read_even_if_damaged(node.readings);
    found.add(installed.map(|installed| {
        let mut found = Findings::from(damage(&installed, manager));
        // While dpkg is at work, these are its ordinary traces.
        found.add((manager == Manager::Apt && held.is_empty()).then(|| unfinished_work(node.readings, &installed)));
        found
    }));
    found.or_pass(msg!("the package database is readable and no process locks it"))
}

fn holder(readings: &Readings, manager: Manager, held: &[(&str, Option<u32>)]) -> Fact<Option<Finding>> {
    let Some(&(_, first)) = held.first() else { return Ok(None) };
    let running = processes::all(readings)?;
    let name = running.iter().find(|process| Some(process.pid) == first).map(|process| process.name);
    let message = match name {
        Some(name) => msg!("{name} holds the package manager's lock", name),
        None => msg!("a process holds the package manager's lock"),
    };
    let units = match manager {
        Manager::Apt => "apt-daily.timer apt-daily-upgrade.timer",
        Manager::Yum => "yum-cron",
        Manager::Dnf => "dnf-makecache.timer dnf-automatic.timer dnf-automatic-install.timer",
        Manager::Dnf5 => "dnf-makecache.timer dnf5-automatic.timer",
    };
    let remedy = msg!(
        "# Let it finish. If it is an automatic update, turn those off, and unmask them after the install:\n\
         #   systemctl mask --now {units}",
        units
    );
    let evidence = held.iter().map(|(path, pid)| match pid {
        Some(pid) => msg!("process {pid} holds {path}", pid, path),
        None => msg!("{path} is held", path),
    });
    Ok(Some(Finding::risk(Cause::PackageLockHeld, message, remedy).about(name.unwrap_or_default()).evidence(evidence)))
}

fn damage(installed: &Installed, manager: Manager) -> Option<Finding> {
    installed.damage.first()?;
    let (database, remedy) = match manager {
        Manager::Apt => {
            ("dpkg", msg!("# Compare with /var/lib/dpkg/status-old, and restore that if it is sound.\ndpkg --audit"))
        }
        _ => (
            "rpm",
            Message::verbatim(
                "[ -e /var/lib/rpm.saved ] || cp -a /var/lib/rpm/. /var/lib/rpm.saved\nrm -f /var/lib/rpm/__db.*\nrpm --rebuilddb",
            ),
        ),
    };
    let broken =
        Finding::fail(Cause::PackageDatabaseBroken, msg!("the {database} database is broken", database), remedy);
    Some(broken.about(database).evidence(installed.damage.iter().take(4)))
}

fn unfinished_work(readings: &Readings, installed: &Installed) -> Fact<Option<Finding>> {
    if locks::has_dpkg_journal(readings)? {
        let message = msg!("dpkg was interrupted, and apt refuses to go on");
        return Ok(Some(Finding::fail(Cause::DpkgInterrupted, message, FINISH_DPKG)));
    }
    let names: Vec<&str> =
        installed.packages.iter().filter(|each| each.is_half_installed()).map(|each| each.name).collect();
    Ok((!names.is_empty()).then(|| {
        let message = msg!("dpkg has not finished installing {packages}", packages = Message::some_of(&names, 5));
        Finding::risk(Cause::PackageHalfInstalled, message, FINISH_DPKG).about(names.join(", "))
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::packages::samples::yum_node;
    use crate::model::Status;

    #[test]
    fn the_lock_of_yum_3_counts_only_while_its_process_lives() {
        let locked_by = |pid| judge(&CHECK, json!({}), yum_node("yum", "", &[]).with_file("/var/run/yum.pid", pid));
        expect(locked_by("70"), Status::Warn, "dnf-automatic holds");
        expect(locked_by("71"), Status::Pass, "no process");
    }

    #[test]
    fn a_lock_does_not_vouch_for_a_database_that_gave_no_answer() {
        let node = yum_node("yum", "", &[]).with_file("/var/run/yum.pid", "70").with("repo:installed", 254, "");
        assert!(judge(&CHECK, json!({}), node).is_err());
    }

    #[test]
    fn an_unread_lock_file_hides_no_damage() {
        let node = yum_node("yum", "", &[]).with("repo:installed", 0, "error: cannot open Packages index\nexit 0\n");
        expect(judge(&CHECK, json!({}), node), Status::Fail, "not judged");
    }

    #[test]
    fn an_error_of_rpm_counts_even_when_it_exits_with_0() {
        let node = |said| yum_node("yum", "", &[]).without_file("/var/run/yum.pid").with("repo:installed", 0, said);
        expect(
            judge(&CHECK, json!({}), node("error: cannot open Packages index\nexit 0\n")),
            Status::Fail,
            "Packages index",
        );
        expect(
            judge(&CHECK, json!({}), node("warning: Found bdb Packages database\nexit 0\n")),
            Status::Pass,
            "readable",
        );
        assert!(judge(&CHECK, json!({}), node("= glibc 2.17")).is_err());
    }
}
