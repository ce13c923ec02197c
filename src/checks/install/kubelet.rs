//! The part of `install.leftovers` that is about what the new kubelet would inherit.

use indexmap::IndexMap;

use crate::checks::Node;
use crate::facts::leftovers::kubelet::{self, FLAG_FILES};
use crate::model::{Fact, Finding, Findings, causes, msg};
use crate::plan::setting;
use crate::util::shell::quote;

causes!(KubeletCommandReplaced, KubeletFlagRemoved, CpuPolicyStateLeft);

/// Flags that old guides set, with the minor release from which the kubelet exits on them.
const REMOVED_FLAGS: [(&str, u64); 15] = [
    ("--require-kubeconfig", 10),
    ("--cadvisor-port", 12),
    ("--allow-privileged", 15),
    ("--network-plugin", 24),
    ("--cni-bin-dir", 24),
    ("--cni-conf-dir", 24),
    ("--docker-endpoint", 24),
    ("--dynamic-config-dir", 24),
    ("--image-pull-progress-deadline", 24),
    ("--alsologtostderr", 26),
    ("--log-dir", 26),
    ("--log-file", 26),
    ("--logtostderr", 26),
    ("--container-runtime", 27),
    ("--pod-infra-container-image", 35),
];
/// Where the kubelet's package puts it.
const PACKAGED: &str = "/usr/bin/kubelet";

pub fn judge(node: &Node) -> Findings {
    if node.settings.has_plain_kubelet() == Ok(false) {
        return other_cpu_policy(node).into();
    }
    let mut found = Findings::from(replaced_command(node));
    if found.is_empty() {
        found.add(removed_flags(node));
    }
    found.add(other_cpu_policy(node));
    found
}

fn replaced_command(node: &Node) -> Fact<Option<Finding>> {
    let Some(command) = kubelet::drop_in_command(node.readings)? else { return Ok(None) };
    let (drop_in, program) = (&command.drop_in, &command.program);
    let planned = format!("{}/kubelet", node.settings.required(setting::BIN_DIR)?.trim_end_matches('/'));
    let remedy = format!("mv {0} {0}.old && systemctl daemon-reload", quote(drop_in));
    let finding = if node.settings.is_on(setting::WRITES_KUBELET_UNIT)? {
        let message = msg!("{drop_in} will replace the installer's command for the kubelet", drop_in);
        Finding::fail(Cause::KubeletCommandReplaced, message, remedy)
    } else if *program != planned && !command.program_exists(node.readings)? {
        let message = msg!("{drop_in} starts {program}, which does not exist", drop_in, program);
        // An installer that uses packages will bring it.
        Finding::fail(Cause::KubeletCommandReplaced, message, remedy).fails_only_if(program != PACKAGED)
    } else {
        return Ok(None);
    };
    Ok(Some(finding.about(drop_in)))
}

fn removed_flags(node: &Node) -> Fact<Findings> {
    let minor = node.settings.kubernetes_version().map(|(minor, _)| minor);
    let is_removed =
        |flag| REMOVED_FLAGS.iter().any(|(name, since)| *name == flag && minor.is_none_or(|it| it >= *since));
    let own_unit = node.settings.is_on(setting::WRITES_KUBELET_UNIT)?;
    let mut by_file: IndexMap<String, Vec<&str>> = IndexMap::new();
    for (path, flag) in kubelet::flags(node.readings)? {
        if is_removed(flag) && !(own_unit && FLAG_FILES.contains(&path.as_str())) {
            by_file.entry(path).or_default().push(flag);
        }
    }
    let finding = |(path, flags): (String, Vec<&str>)| {
        let flags = flags.join(", ");
        let message = match minor {
            Some(minor) => {
                msg!("{path} gives the kubelet {flags}, which Kubernetes 1.{minor} no longer has", path, flags, minor)
            }
            None => msg!("{path} gives the kubelet {flags}, which later releases no longer have", path, flags),
        };
        let remedy =
            msg!("# Take {flags} out of {path}, or remove the file. Then:\nsystemctl daemon-reload", flags, path);
        Finding::fail(Cause::KubeletFlagRemoved, message, remedy).about(path).fails_only_if(minor.is_some())
    };
    Ok(by_file.into_iter().map(finding).collect())
}

fn other_cpu_policy(node: &Node) -> Fact<Option<Finding>> {
    let planned = node.settings.required(setting::CPU_MANAGER_POLICY)?;
    let saved = kubelet::saved_cpu_policy(node.settings, node.readings)?.filter(|(_, saved)| *saved != planned);
    Ok(saved.map(|(path, saved)| {
        let message =
            msg!("{path} is of the CPU policy {saved}, so a kubelet with {planned} exits", path, saved, planned);
        Finding::fail(Cause::CpuPolicyStateLeft, message, format!("rm -f {}", quote(&path)))
    }))
}
