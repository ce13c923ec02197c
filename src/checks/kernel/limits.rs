use crate::checks::{Check, Judge, Need, Node};
use crate::facts::kernel::limits::{self, INSTANCES, NAMESPACES, WATCHES};
use crate::facts::kernel::sysctl::{self, lasting_change};
use crate::facts::runtime::Kind;
use crate::facts::runtime::planned::PlannedRuntime;
use crate::facts::system::processes;
use crate::model::{Fact, Finding, Findings, Id, Missing, causes, msg};
use crate::plan::{role, setting};

causes!(NamespacesLimited, InotifyUsedUp, InotifyLimitLow, InotifyNotCounted, OpenFileLimitHuge);

pub const CHECK: Check = Check {
    id: Id::KernelLimits,
    title: "The kernel's limits leave room for pods",
    doc: "\
## What it checks
Fails when a `user.max_*_namespaces` that every pod needs is under 16, and warns when it is under the node's number of
pods; user namespaces may be off. Fails when root has fewer than 16 inotify instances left. Warns when the inotify
limits are below the kernel's own 128 and 8192, or at 128 with more than 110 pods a node. Where the installer keeps the
running runtime, it warns when that may open more than 1,048,576 files.

## Why it matters
These limits show as \"no space left on device\" or \"too many open files\", on a node that has plenty of both. The
kubelet exits without inotify. Containers inherit the runtime's limit on open files, and MySQL and HAProxy size their
memory by it.

## How to fix
Raise the value in `/etc/sysctl.d`, or set `LimitNOFILE=1048576` for the runtime's unit.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&limits::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

/// The kubelet and a control plane's own pods take about this many namespaces of a kind, and inotify instances.
const FOR_THE_INSTALL: i64 = 16;
const STOCK_INSTANCES: i64 = 128;
const STOCK_WATCHES: i64 = 8192;
const STOCK_PODS: i64 = 110;
const SOUND_OPEN_FILES: u64 = 1 << 20;

fn judge(node: &Node) -> Fact<Findings> {
    let pods = i64::try_from(node.settings.required(setting::MAX_PODS)?).unwrap_or(i64::MAX);
    let mut found: Findings = NAMESPACES.into_iter().map(|key| few_namespaces(node, key, pods)).collect();
    found.add(huge_file_limit(node));
    found.add(inotify(node, pods));
    Ok(found)
}

/// Kernels before 4.9 have no such limit.
fn few_namespaces(node: &Node, key: &str, pods: i64) -> Fact<Option<Finding>> {
    Ok(sysctl::value(node.readings, key)?.filter(|limit| *limit < pods.max(FOR_THE_INSTALL)).map(|limit| {
        let message = msg!("{key} is {limit}, and each pod needs such a namespace", key, limit);
        let failure = Finding::fail(Cause::NamespacesLimited, message, lasting_change(key, 65536));
        failure.about(key).fails_only_if(limit < FOR_THE_INSTALL)
    }))
}

fn inotify(node: &Node, pods: i64) -> Fact<Findings> {
    let limit =
        |key| sysctl::value(node.readings, key)?.ok_or_else(|| Missing::new(msg!("the kernel lacks {key}", key)));
    let (instances, watches) = (limit(INSTANCES)?, limit(WATCHES)?);
    let low = |key, limit: i64, advised| {
        let message = msg!("{key} is {limit}, which is too low for {pods} pods", key, limit, pods);
        Finding::risk(Cause::InotifyLimitLow, message, lasting_change(key, advised)).about(key)
    };
    let mut found = Findings::from(used_up(node, instances));
    let is_used_up = found.iter().any(|finding| finding.code == Some(Cause::InotifyUsedUp.into()));
    if !is_used_up && (instances < STOCK_INSTANCES || (instances == STOCK_INSTANCES && pods > STOCK_PODS)) {
        found.add(low(INSTANCES, instances, 8192));
    }
    found.add((watches < STOCK_WATCHES).then(|| low(WATCHES, watches, 524_288)));
    Ok(found.or_pass(msg!("inotify allows {instances} instances and {watches} watches", instances, watches)))
}

fn used_up(node: &Node, limit: i64) -> Fact<Option<Finding>> {
    let Some(holders) = limits::inotify_holders(node.readings)? else {
        let message = msg!("without GNU find, the inotify instances in use cannot be counted");
        return Ok(Some(Finding::unverified(Cause::InotifyNotCounted, message)));
    };
    let held: i64 = holders.values().sum();
    if limit.saturating_sub(held) >= FOR_THE_INSTALL {
        return Ok(None);
    }
    let all = processes::with_contained(node.readings)?;
    let most = holders.iter().max_by_key(|(_, count)| **count).and_then(|(pid, count)| {
        let name = all.iter().find(|process| process.pid == *pid)?.name;
        Some(msg!("{name} (pid {pid}) holds {count}", name, pid, count))
    });
    let message = msg!("root holds {held} of its {limit} inotify instances, too many for the kubelet", held, limit);
    let failure =
        Finding::fail(Cause::InotifyUsedUp, message, lasting_change(INSTANCES, limit.max(4096).saturating_mul(2)));
    // A kubelet that works has its own already.
    Ok(Some(failure.evidence(most).fails_only_if(processes::working_daemons(node.readings)?.is_empty())))
}

fn huge_file_limit(node: &Node) -> Fact<Findings> {
    let planned = PlannedRuntime::new(node.fleet.plan, node.settings, node.readings);
    if planned.installer_configures()? {
        return Ok(Findings::default());
    }
    let judge = |kind: Kind| {
        let Some(daemon) = planned.runtime(kind)?.process else { return Ok(None) };
        let (name, service) = (kind.name(), kind.service());
        let huge = limits::open_files(node.readings, daemon.pid)?.filter(|limit| *limit > SOUND_OPEN_FILES);
        Fact::Ok(huge.map(|limit| {
            let message = msg!(
                "{name} gives containers a limit of {limit} open files, so MySQL or HAProxy may run out of memory",
                name,
                limit
            );
            let folder = format!("/etc/systemd/system/{service}.service.d");
            let remedy = format!(
                "mkdir -p {folder} && printf '[Service]\\nLimitNOFILE={SOUND_OPEN_FILES}\\n' >{folder}/open-files.conf\n\
                 systemctl daemon-reload && systemctl restart {service}"
            );
            Finding::risk(Cause::OpenFileLimitHuge, message, remedy).about(service)
        }))
    };
    Ok(planned.kinds()?.into_iter().map(judge).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::facts::kernel::sysctl::path_of;
    use crate::model::Status::{Fail, Pass, Warn};

    fn stock() -> Readings {
        let start = Readings::without_runtimes().with("inotify-instances", 0, "start\n/proc/1/fd\n");
        let start = start.with_file(&path_of(INSTANCES), "128\n").with_file(&path_of(WATCHES), "8192\n");
        NAMESPACES.iter().fold(start, |readings, key| readings.with_file(&path_of(key), "7000\n"))
    }

    #[test]
    fn stock_limits_serve_a_stock_number_of_pods() {
        expect(judge(&CHECK, json!({}), stock()), Pass, "128 instances");
        expect(judge(&CHECK, json!({"max_pods": 250}), stock()), Warn, "too low for 250 pods");
        expect(judge(&CHECK, json!({}), stock().with_file(&path_of(WATCHES), "1024")), Warn, "watches is 1024");
    }

    #[test]
    fn pods_need_namespaces() {
        let with = |limit| judge(&CHECK, json!({}), stock().with_file(&path_of(NAMESPACES[2]), limit));
        expect(with("0"), Fail, "user.max_net_namespaces is 0");
        expect(with("50"), Warn, "is 50");
        expect(judge(&CHECK, json!({}), stock().without_file(&path_of(NAMESPACES[2]))), Pass, "inotify");
    }

    #[test]
    fn instances_in_use_count_against_the_limit() {
        let holding = |count| {
            let readings = stock().with("processes", 0, "1 0 S systemd\n9 1 S filebeat\n");
            judge(
                &CHECK,
                json!({}),
                readings.with("inotify-instances", 0, &format!("start\n{}", "/proc/9/fd\n".repeat(count))),
            )
        };
        expect(holding(120), Fail, "filebeat (pid 9) holds 120");
        expect(holding(100), Pass, "128 instances");
        expect(judge(&CHECK, json!({}), stock().with("inotify-instances", 0, "")), Warn, "cannot be counted");
    }

    #[test]
    fn an_endless_file_limit_counts_where_the_runtime_is_kept() {
        let verdict = |settings, soft| {
            let readings = stock().with_runtime(Kind::Containerd, "1.7.2").with(
                "processes",
                0,
                "1 0 S systemd\n9 1 S containerd\n",
            );
            judge(
                &CHECK,
                settings,
                readings.with_file("/proc/9/limits", &format!("Max open files  {soft}  {soft}  files\n")),
            )
        };
        expect(verdict(json!({}), 1_073_741_816), Warn, "1073741816 open files");
        expect(verdict(json!({}), 1024), Pass, "inotify");
        expect(verdict(json!({"rewrites_runtime_config": true}), 1_073_741_816), Pass, "inotify");
    }

    #[test]
    fn a_low_limit_needs_no_count() {
        let uncounted = stock().with("inotify-instances", 0, "").with_file(&path_of(INSTANCES), "32");
        expect(judge(&CHECK, json!({}), uncounted), Warn, "instances is 32");
    }
}
