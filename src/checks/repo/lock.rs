use super::with_manager;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::system::processes;
use crate::model::{Fact, Id};
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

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
    needs: &[Need::Fact(&crate::facts::packages::LOCAL)],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

const DNF_PID_FILES: [&str; 3] =
    ["/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid"];
const FINISH_DPKG: &str = "dpkg --configure -a\napt-get -f install";

fn judge(node: &Node, manager: Manager) -> Fact<Verdict> {
    let readings = node.readings;
    let mut verdicts = locks(readings, manager)?;
    let is_busy = !verdicts.is_empty();
    let installed = match Installed::read_even_if_damaged(readings) {
        Err(_) if is_busy => Installed::default(),
        installed => installed?,
    };
    if let Some(first) = installed.damage.first() {
        let (database, remedy) = match manager {
            Manager::Apt => {
                ("dpkg", "# Compare with /var/lib/dpkg/status-old, and restore that if it is sound.\ndpkg --audit")
            }
            _ => ("rpm", "cp -a /var/lib/rpm/. /var/lib/rpm.saved\nrm -f /var/lib/rpm/__db.*\nrpm --rebuilddb"),
        };
        let message = format!("the {database} database is broken");
        verdicts.push(
            Verdict::fail(message, remedy)
                .evidence([*first].into_iter().chain(installed.damage[1..].iter().copied().take(3))),
        );
    }
    // While dpkg is at work, these are its ordinary traces.
    if manager == Manager::Apt && !is_busy {
        let halves: Vec<&str> =
            installed.packages.iter().filter(|each| each.is_half_installed()).map(|each| each.name).collect();
        if readings.exists("/var/lib/dpkg/updates/[0-9]*")? {
            verdicts.push(Verdict::fail("dpkg was interrupted, and apt refuses to go on", FINISH_DPKG));
        } else if !halves.is_empty() {
            verdicts
                .push(Verdict::risk(format!("dpkg has not finished installing {}", some_of(halves, 5)), FINISH_DPKG));
        }
    }
    Ok(Verdict::combine(verdicts)
        .unwrap_or_else(|| Verdict::pass("the package database is readable and no process locks it")))
}

fn locks(readings: &Readings, manager: Manager) -> Fact<Vec<Verdict>> {
    let mut holders = kernel_locks(readings)?;
    let mut verdicts = Vec::new();
    let pid_files: &[&str] = match manager {
        Manager::Yum => &["/var/run/yum.pid"],
        Manager::Dnf => &DNF_PID_FILES,
        Manager::Dnf5 | Manager::Apt => &[],
    };
    for &path in pid_files {
        match readings.file(path)?.map(str::trim).filter(|text| !text.is_empty()).map(str::parse) {
            Some(Ok(pid)) if processes::all(readings)?.iter().any(|process| process.pid == pid) => {
                holders.push((path, Some(pid)))
            }
            Some(Err(_)) if manager == Manager::Dnf => {
                verdicts
                    .push(Verdict::fail(format!("dnf stops at the malformed lock file {path}"), format!("rm {path}")));
            }
            _ => {}
        }
    }
    if let Some(&(_, first)) = holders.first() {
        let running = processes::all(readings)?;
        let name =
            running.iter().find(|process| Some(process.pid) == first).map_or("a process", |process| process.name);
        let remedy = "# Let it finish. If it is an automatic update, turn those off until the install is done.";
        let held = |(path, pid): &(&str, Option<u32>)| {
            pid.map_or(format!("{path} is held"), |pid| format!("process {pid} holds {path}"))
        };
        verdicts.push(
            Verdict::risk(format!("{name} holds the package manager's lock"), remedy)
                .evidence(holders.iter().map(held)),
        );
    }
    Ok(verdicts)
}

/// Each lock file that `/proc/locks` lists, and its holder where the kernel names one.
fn kernel_locks(readings: &Readings) -> Fact<Vec<(&str, Option<u32>)>> {
    let mut held = Vec::new();
    for (inode, path) in readings.output("repo:lock-inodes")?.lines().filter_map(|line| line.split_once(' ')) {
        for line in readings.required_file("/proc/locks")?.lines() {
            if let [_, _, _, "WRITE", pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
                && file.rsplit(':').next() == Some(inode)
            {
                held.push((path, pid.parse().ok()));
            }
        }
    }
    Ok(held)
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
