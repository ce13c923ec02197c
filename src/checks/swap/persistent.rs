use crate::checks::remedies::BACKUP;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::swap::{self, Activation};
use crate::model::{Fact, Finding, Findings, Fix, Id, Message, causes, msg};
use crate::plan::role;
use crate::util::shell::quote;

causes!(SwapInFstab, SwapUnitEnabled, SwapByZramGenerator, SwapInRcLocal);

pub const CHECK: Check = Check {
    id: Id::SwapPersistent,
    title: "Swap stays off after a reboot",
    doc: "\
## What it checks
Warns about whatever turns swap on at boot: a line of `/etc/fstab` without `noauto`, an enabled swap unit, a swap
partition that systemd finds by its GPT type, a zram generator or service, or `swapon` in `rc.local`. A masked unit
or a masked `swap.target` is respected.

## Why it matters
`swapoff -a` lasts until the next boot. The cluster installs, and the node never comes back from its first reboot.

## How to fix
Comment out the swap lines of `/etc/fstab`, and `systemctl mask` the units named.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&swap::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

const COMMENT_OUT_SWAP: &str = r"'s/^\s*[^#[:space:]]+\s+\S+\s+swap(\s|$)/#&/'";

fn judge(node: &Node) -> Fact<Findings> {
    if let Some(finding) = super::allowed(node)? {
        return Ok(finding.into());
    }
    let found: Findings = swap::activations(node.readings)?.into_iter().map(finding).collect();
    Ok(found.or_pass(msg!("nothing turns swap on at boot")))
}

fn finding(activation: Activation) -> Finding {
    match activation {
        Activation::Fstab { lines } => {
            let message = msg!("/etc/fstab turns swap on at boot");
            let remedy = format!("sed --follow-symlinks -ri{BACKUP} {COMMENT_OUT_SWAP} /etc/fstab");
            Finding::risk(Cause::SwapInFstab, message, remedy).fixes([Fix::CommentOutFstabSwap]).evidence(lines)
        }
        Activation::Unit { name, link, own_file } => {
            let message = msg!("the unit {name} turns swap on at boot", name);
            mask(Cause::SwapUnitEnabled, message, name, own_file).evidence([link])
        }
        Activation::Zram { device, config, own_file } => {
            let message = msg!("the zram generator turns swap on at boot ({device})", device);
            mask(Cause::SwapByZramGenerator, message, &format!("dev-{device}.swap"), own_file).evidence([config])
        }
        Activation::RcLocal { path, line } => {
            let remedy = msg!("# Remove the swapon line from {path}", path);
            Finding::risk(Cause::SwapInRcLocal, msg!("{path} turns swap on at boot", path), remedy).evidence([line])
        }
    }
}

fn mask(cause: Cause, message: Message, unit: &str, own_file: Option<&str>) -> Finding {
    // The mask is a link in the place of the administrator's own unit file, which systemctl will not overwrite.
    let make_room = own_file.map(|path| format!("mv -n {} {} && ", quote(path), quote(&format!("{path}.bak"))));
    let remedy = format!("{}systemctl mask {}", make_room.unwrap_or_default(), quote(unit));
    Finding::risk(cause, message, remedy).about(unit).fixes([Fix::MaskUnit { unit: unit.to_owned() }])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{self, expect};
    use crate::facts::Readings;
    use crate::facts::swap::samples::*;
    use crate::model::Status;
    use crate::results::Verdict;

    fn verdict(readings: Readings) -> Fact<Verdict> {
        testing::judge(&CHECK, json!({}), readings)
    }

    #[test]
    fn two_ways_back_are_two_findings() {
        let both = clean().with_file("/etc/fstab", "/dev/a none swap sw\n").with_file("/etc/rc.local", "swapon -a\n");
        assert_eq!(testing::codes(verdict(both)), ["swap-in-fstab", "swap-in-rc-local"]);
    }

    #[test]
    fn fstab_counts_unless_commented_manual_or_masked() {
        let active = || clean().with_file("/etc/fstab", "/dev/mapper/rl-swap none swap defaults 0 0\n");
        let remedy = expect(verdict(active()), Status::Warn, "fstab").remedy.unwrap();
        assert!(remedy.contains("--follow-symlinks"), "{remedy}");
        let masked = active().with_files(OWN_UNITS, &[(r"/etc/systemd/system/dev-mapper-rl\x2dswap.swap", "")]);
        expect(verdict(masked), Status::Pass, "nothing");
        let harmless = " #/dev/a none swap sw\n/dev/b none swap sw,noauto\n/dev/swap /swap ext4 defaults\n";
        expect(verdict(clean().with_file("/etc/fstab", harmless)), Status::Pass, "nothing");
    }

    #[test]
    fn a_masked_target_pulls_in_no_unit() {
        let enabled = || clean().with_listing(UNIT_LINKS[0], &["/etc/systemd/system/swap.target.wants/swapfile.swap"]);
        expect(verdict(enabled()), Status::Warn, "swapfile.swap");
        expect(verdict(enabled().with_files(TARGET, &[(TARGET, "")])), Status::Pass, "nothing");
    }

    #[test]
    fn a_unit_file_in_etc_makes_room_for_its_mask() {
        let enabled = || clean().with_listing(UNIT_LINKS[0], &["/etc/systemd/system/swap.target.wants/a.swap"]);
        assert_eq!(verdict(enabled()).unwrap().remedy.unwrap(), "systemctl mask a.swap");
        let own = enabled().with_files(OWN_UNITS, &[("/etc/systemd/system/a.swap", "[Swap]\nWhat=/a\n")]);
        let remedy = "mv -n /etc/systemd/system/a.swap /etc/systemd/system/a.swap.bak && systemctl mask a.swap";
        assert_eq!(verdict(own).unwrap().remedy.unwrap(), remedy);
    }

    #[test]
    fn an_empty_local_file_turns_the_zram_generator_off() {
        let zram = || {
            clean()
                .with_listing(ZRAM_GENERATOR, &[ZRAM_GENERATOR])
                .with_file(ZRAM_CONFIGS[2], "[zram0]\nzram-size = ram\n")
        };
        expect(verdict(zram()), Status::Warn, "zram0");
        expect(verdict(zram().with_file(ZRAM_CONFIGS[1], "")), Status::Pass, "nothing");
    }
}
