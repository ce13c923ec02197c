use crate::checks::{Check, Judge, Need, Node};
use crate::facts::resources::cpu;
use crate::facts::system::os;
use crate::model::{Fact, Finding, Id, causes, msg};
use crate::plan::{role, setting};
use crate::util::version::is_older;

causes!(CpuLevelTooLow);

pub const CHECK: Check = Check {
    id: Id::NodeCpu,
    title: "The processor can run today's images",
    doc: "\
## What it checks
On x86-64, the processor must offer the level x86-64-v2: SSE3 to SSE4.2, POPCNT, CMPXCHG16B and LAHF. A lower one fails
with Calico 3.31 or later, and otherwise warns, since Kubernetes itself runs on it.

## Why it matters
Calico, and every image built on RHEL 9, exits at start with \"CPU does not support x86-64-v2\". The real processor
nearly always has these instructions, and the hypervisor hides them.

## How to fix
Give the virtual machine the host's processor model instead of `kvm64` or `qemu64`. On Hyper-V, turn processor
compatibility off.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&cpu::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Finding> {
    let architecture = os::architecture(node.readings)?;
    if architecture != "x86_64" {
        return Ok(Finding::not_applicable(msg!("{architecture} has no such levels", architecture)));
    }
    let lacking = cpu::lacking_for_v2(node.readings)?;
    if lacking.is_empty() {
        return Ok(Finding::pass(msg!("the processor is x86-64-v2 or later")));
    }
    let is_calico = matches!(node.settings.get(setting::NETWORK_PLUGIN)?.as_deref(), Some("calico" | "canal"));
    let calico =
        node.settings.version(setting::CALICO_VERSION).filter(|version| is_calico && !is_older(version, "3.31"));
    let message = match &calico {
        Some(version) => msg!("the processor is below x86-64-v2, which Calico {version} needs", version),
        None => msg!("the processor is below x86-64-v2, which Calico from 3.31 and images built on RHEL 9 need"),
    };
    let remedy = msg!(
        "# Set the virtual machine's processor model to host (Proxmox) or host-passthrough (libvirt), or turn Hyper-V's\n\
         # processor compatibility off. Then power the machine off and on."
    );
    let seen = msg!("it lacks {flags}", flags = lacking.join(", "));
    Ok(Finding::fail(Cause::CpuLevelTooLow, message, remedy).fails_only_if(calico.is_some()).evidence([seen]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Skip, Warn};

    #[test]
    fn a_low_level_fails_only_with_a_calico_that_needs_more() {
        let (old, v2) = (": sse2 pni cx16", ": sse2 pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm");
        for (architecture, flags, settings, status, words) in [
            ("x86_64", v2, json!({"calico_version": "3.31.2"}), Pass, "v2 or later"),
            ("x86_64", old, json!({"calico_version": "3.31.2"}), Fail, "lacks lahf_lm, popcnt"),
            ("x86_64", old, json!({"calico_version": "3.30.6"}), Warn, "below x86-64-v2"),
            ("x86_64", old, json!({"calico_version": "3.31.2", "network_plugin": "flannel"}), Warn, "below"),
            ("aarch64", "", json!({}), Skip, "aarch64"),
        ] {
            let readings =
                Readings::as_root().with_file("/proc/sys/kernel/arch", architecture).with("cpu-flags", 0, flags);
            expect(judge(&CHECK, settings, readings), status, words);
        }
    }
}
