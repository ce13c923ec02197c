use std::collections::HashSet;

use crate::checks::remedies::remount;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::edits::{self, Lock};
use crate::facts::system::os::{Distribution, Family};
use crate::facts::system::{mounts, processes};
use crate::model::{Code, Fact, Finding, Findings, Id, causes, msg, plural};
use crate::plan::requirements::Edit;
use crate::plan::setting;
use crate::util::shell::quote;

causes!(FileImmutable, MountReadOnly, EditedFileMissing, TimeZoneUnknown);

pub const CHECK: Check = Check {
    id: Id::OsFiles,
    title: "The installer can change the files that it edits",
    doc: "\
## What it checks
The profile lists the files and folders that its installer changes, such as `/etc/resolv.conf`, `/etc/hosts`,
`/etc/passwd` and `/etc/sysctl.d`. Fails when one, or the folder that holds it, is immutable, append-only or on a
read-only mount, and when the time zone to be set does not exist. Warns when only some releases change the file, and
when one that the installer does not create is missing. A file that needs no change is no fault. Nothing is written.

## Why it matters
Hardening scripts lock these files with `chattr +i`, and so do people whose `resolv.conf` kept being overwritten. The
installer then stops, as root, with \"Operation not permitted\".

## How to fix
Take the attribute off for the install, or remount the file system.",
    needs: &[Need::Fact(&edits::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Findings {
    let planned = edits::planned(node.fleet.plan, node.plan);
    if planned.is_empty() && node.settings.value(setting::TIME_ZONE) == Ok(None) {
        return Finding::not_applicable(msg!("the profile lists no file that the installer changes")).into();
    }
    let seen = plural!(planned.len(), "{count} path can be changed", "{count} paths can be changed");
    let mut found: Findings =
        planned.into_iter().map(|it| it.and_then(|(path, edit)| fault(node, &path, edit))).collect();
    found.add(unknown_zone(node));
    // One locked folder or mount stands in the way of many files. The gravest finding speaks for it.
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|finding| finding.grade);
    let mut said = HashSet::new();
    found.retain(|finding| {
        let missing = (finding.code == Some(Code::FACT_MISSING)).then(|| finding.message.clone());
        said.insert((finding.code, finding.subject.clone(), missing))
    });
    Findings::from(found).or_pass(seen)
}

fn fault(node: &Node, path: &str, edit: &Edit) -> Fact<Option<Finding>> {
    let state = edits::state(node.readings, path)?;
    let finding = match &state.lock {
        _ if edit.must_exist && !state.exists => {
            let message = msg!("{path} is missing, and the installer edits it without creating it", path);
            let remedy = format!("test -e {0} || install -D -m 644 /dev/null {0}", quote(path));
            Finding::risk(Cause::EditedFileMissing, message, remedy).about(path)
        }
        Some(lock) => locked(node, path, lock)?.fails_only_if(!edit.warn_only),
        None => return Ok(None),
    };
    let others: Vec<&str> = edit.unless_running.iter().map(String::as_str).collect();
    let is_spared = !processes::named(node.readings, &others)?.is_empty()
        || (edit.rpm_only && Distribution::read(node.readings)?.family() != Family::Rpm);
    Ok((!is_spared).then_some(finding))
}

fn locked(node: &Node, path: &str, lock: &Lock) -> Fact<Finding> {
    if let Some(mount) = mounts::holding(node.readings, lock.path)?.filter(|mount| mount.has_option("ro")) {
        let message = msg!("{point} is mounted read-only, and the installer changes {path}", point = mount.point, path);
        let remedy = remount(&mount.point, "ro", "rw");
        return Ok(Finding::fail(Cause::MountReadOnly, message, remedy)
            .about(&mount.point)
            .explained_by([Id::DiskMounts]));
    }
    let message = match lock.attributes.contains('a') && !lock.attributes.contains('i') {
        true => msg!("{locked} is append-only, and the installer replaces it", locked = lock.path),
        false if lock.path == path => msg!("{path} is immutable, and the installer changes it", path),
        false => msg!("{locked} is immutable, and the installer changes {path}", locked = lock.path, path),
    };
    Ok(Finding::fail(Cause::FileImmutable, message, format!("chattr -i -a {}", quote(lock.path))).about(lock.path))
}

fn unknown_zone(node: &Node) -> Fact<Option<Finding>> {
    let Some(zone) = node.settings.get(setting::TIME_ZONE)? else { return Ok(None) };
    Ok(edits::lacks_zone(node.readings, &zone)?.then(|| {
        let message = msg!("the node knows no time zone {zone}", zone);
        let remedy = msg!("# Name one of these in the inventory:\ntimedatectl list-timezones");
        Finding::fail(Cause::TimeZoneUnknown, message, remedy).about(&zone)
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{codes, expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Skip, Warn};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    fn node(rows: &str) -> Readings {
        Readings::as_root()
            .with("edits", 0, rows)
            .with("processes", 0, "1 0 S systemd\n7 1 S NetworkManager\n")
            .with_file("/etc/os-release", "ID=debian\n")
            .with_file("/proc/self/mountinfo", "1 0 0:1 / / rw - xfs /dev/a rw\n2 1 0:2 / /usr ro - xfs /dev/b ro\n")
    }

    fn verdict(edits: Value, settings: Value, readings: Readings) -> Fact<Verdict> {
        let mut snapshot = snapshot(vec![(NodePlan::sample("n", &["worker"], settings), readings)]);
        snapshot.plan.profile.requirements.edits = serde_json::from_value(edits).unwrap();
        judge_in(&CHECK, &snapshot, 0)
    }

    #[test]
    fn a_lock_counts_only_where_the_installer_would_meet_it() {
        let immutable = "present\tlocked\t/etc/a\t----i---e--";
        for (edit, row, status, words) in [
            (json!({}), immutable, Fail, "/etc/a is immutable"),
            (json!({}), "present\tlocked\t/etc/a\t-----a--e--", Fail, "append-only"),
            (json!({}), "absent\tlocked\t/etc\t", Fail, "/etc is immutable, and the installer changes /etc/a"),
            (json!({}), "present\tlocked\t/usr/lib/a\t", Fail, "/usr is mounted read-only"),
            (json!({}), "present\tunneeded", Pass, "1 path"),
            (json!({}), "absent\tfree", Pass, "1 path"),
            (json!({"must_exist": true}), "absent\tfree", Warn, "is missing"),
            (json!({"warn_only": true}), immutable, Warn, "immutable"),
            (json!({"unless_running": ["NetworkManager"]}), immutable, Pass, "1 path"),
            (json!({"unless_running": ["systemd-resolve"]}), immutable, Fail, "immutable"),
            (json!({"rpm_only": true}), immutable, Pass, "1 path"),
            (json!({"roles": ["etcd"]}), immutable, Skip, "no file"),
        ] {
            let mut edit = edit;
            edit["path"] = "/etc/a".into();
            expect(verdict(json!({"a": edit}), json!({}), node(&format!("/etc/a\t{row}\n"))), status, words);
        }
    }

    #[test]
    fn one_folder_is_one_fault_and_no_answer_is_no_pass() {
        let both = || json!({"a": {"path": "/etc/a", "warn_only": true}, "b": {"path": "/etc/b"}});
        let locked =
            || verdict(both(), json!({}), node("/etc/a\tabsent\tlocked\t/etc\t\n/etc/b\tabsent\tlocked\t/etc\t\n"));
        expect(locked(), Fail, "/etc/b");
        assert_eq!(codes(locked()), ["file-immutable"]);
        assert!(verdict(both(), json!({}), node("/etc/a\tpresent\tfree\n")).is_err());
    }

    #[test]
    fn a_time_zone_must_be_among_the_nodes() {
        let with = |utc: &[&str], own: &[&str]| {
            let readings = node("").with_listing("/usr/share/zoneinfo/UTC", utc);
            let readings = readings.with_listing("/usr/share/zoneinfo/Asia/Beijing", own);
            verdict(json!({}), json!({"time_zone": "Asia/Beijing"}), readings)
        };
        expect(with(&["x"], &[]), Fail, "no time zone Asia/Beijing");
        expect(with(&["x"], &["x"]), Pass, "paths");
        expect(with(&[], &[]), Pass, "paths");
    }

    #[test]
    fn each_missing_fact_is_named_once() {
        let edits = json!({"a": {"path": "/etc/a"}, "b": {"path": "/etc/b"}, "c": {"path": "/etc/c"}});
        let found = verdict(edits, json!({"time_zone": "UTC"}), node("/etc/a\tabsent\tlocked\t/etc\t\n"));
        assert_eq!(codes(found), ["file-immutable", "fact-missing", "fact-missing"]);
    }
}
