use crate::checks::{Check, Judge, Need, Node};
use crate::facts::swap;
use crate::model::{Fact, Finding, Fix, Id, causes, msg};
use crate::plan::role;
use crate::util::humanize::bytes;

causes!(SwapOn);

pub const CHECK: Check = Check {
    id: Id::SwapActive,
    title: "Swap is off",
    doc: "\
## What it checks
Fails when `/proc/swaps` lists a partition, file or zram device. Skipped when `kubelet_fail_swap_on` is false.

## Why it matters
The kubelet exits at start with \"Running with swap on is not supported\". The installer only shows that it timed out
waiting for the control plane.

## How to fix
Run `swapoff -a`. Mask a zram device's unit first, or systemd turns it on again at once. `swap.persistent`
says whether swap would come back at boot.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&swap::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Finding> {
    if let Some(finding) = super::allowed(node)? {
        return Ok(finding);
    }
    let Some(areas) = swap::active(node.readings)? else {
        return Ok(Finding::pass(msg!("the kernel has no swap support")));
    };
    if areas.is_empty() {
        return Ok(Finding::pass(msg!("no swap is on")));
    }
    let size = bytes(areas.iter().map(|area| area.bytes).fold(0, u64::saturating_add));
    let devices: Vec<&str> = areas.iter().map(|area| area.device).collect();
    let message = msg!("{size} of swap is on ({devices})", size, devices = devices.join(", "));
    Ok(Finding::fail(Cause::SwapOn, message, remedy(&devices)).fixes([Fix::SwapOff]))
}

/// systemd turns a zram device on again within seconds of `swapoff`, unless its unit is masked.
fn remedy(devices: &[&str]) -> String {
    let numbers = devices.iter().filter_map(|device| device.strip_prefix("/dev/zram")?.parse::<u32>().ok());
    let masks = numbers.map(|number| format!("systemctl mask --runtime dev-zram{number}.swap\n"));
    masks.collect::<String>() + "swapoff -a"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status;

    fn swaps(rows: &str) -> Readings {
        Readings::as_root().with_file("/proc/swaps", &format!("Filename\tType\tSize\tUsed\tPriority\n{rows}"))
    }

    #[test]
    fn swap_fails_unless_the_kubelet_accepts_it() {
        let on = || swaps("/dev/dm-1 partition 2097148 0 -2\n");
        expect(judge(&CHECK, json!({}), on()), Status::Fail, "2.0 GiB of swap is on (/dev/dm-1)");
        expect(judge(&CHECK, json!({"swap_forbidden": "no"}), on()), Status::Skip, "kubelet_fail_swap_on");
        expect(judge(&CHECK, json!({}), swaps("")), Status::Pass, "no swap");
    }

    #[test]
    fn zram_is_masked_before_it_is_turned_off() {
        let remedy = |rows| judge(&CHECK, json!({}), swaps(rows)).unwrap().remedy.unwrap();
        assert_eq!(remedy("/dev/vdb1 partition 1024 0 -2\n"), "swapoff -a");
        assert_eq!(remedy("/dev/zram0 partition 1024 0 100\n"), "systemctl mask --runtime dev-zram0.swap\nswapoff -a");
    }

    #[test]
    fn an_empty_table_is_no_evidence() {
        assert!(judge(&CHECK, json!({}), Readings::as_root().with_file("/proc/swaps", "")).is_err());
    }
}
