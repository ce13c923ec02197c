use crate::checks::{Check, Judge, Node};
use crate::facts::{Fact, Readings};
use crate::location::file_name;
use crate::plan::role;
use crate::probe::quote;
use crate::verdict::{Fix, Verdict};

pub const CHECK: Check = Check {
    id: "swap.persistent",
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
    probes: &[&super::PROBE],
    judge: Judge::Node(judge),
    ..Check::BASE
};

const OWN_UNITS: &str = "/etc/systemd/system/*.swap";
const UNIT_LINKS: [&str; 6] = [
    "/etc/systemd/system/*.wants/*.swap",
    "/etc/systemd/system/*.requires/*.swap",
    "/usr/lib/systemd/system/*.wants/*.swap",
    "/run/systemd/generator.late/*.wants/*.swap",
    "/etc/systemd/system/*.wants/zram*.service",
    "/etc/systemd/system/*.wants/dphys-swapfile.service",
];
const ZRAM_CONFIGS: [&str; 3] =
    ["/run/systemd/zram-generator.conf", "/etc/systemd/zram-generator.conf", "/usr/lib/systemd/zram-generator.conf"];
const FSTAB_REMEDY: &str = r"sed -ri.bak 's/^\s*[^#[:space:]]+\s+\S+\s+swap(\s|$)/#&/' /etc/fstab";

fn judge(node: &Node) -> Fact<Verdict> {
    if let Some(verdict) = super::allowed(node)? {
        return Ok(verdict);
    }
    let readings = node.readings;
    let masked = masked_units(readings)?;
    let mut found = units(readings, &masked)?;
    if !masked.contains(&"swap.target") {
        found.extend(fstab(readings, &masked)?);
        found.extend(zram(readings, &masked)?);
    }
    found.extend(rc_local(readings)?);
    Ok(Verdict::combine(found).unwrap_or_else(|| Verdict::pass("nothing turns swap on at boot")))
}

/// A unit that is empty, as a link to /dev/null is, cannot be started.
fn masked_units(readings: &Readings) -> Fact<Vec<&str>> {
    let mut units = readings.files(OWN_UNITS)?;
    units.extend(readings.files("/etc/systemd/system/swap.target")?);
    Ok(units.into_iter().filter(|(_, text)| text.is_empty()).map(|(path, _)| file_name(path)).collect())
}

/// The unit that systemd makes of a device or file in fstab.
fn unit_of(source: &str) -> String {
    let path = source.replace("UUID=", "/dev/disk/by-uuid/").replace("LABEL=", "/dev/disk/by-label/");
    format!("{}.swap", path.trim_start_matches('/').replace('-', r"\x2d").replace('/', "-"))
}

fn fstab(readings: &Readings, masked: &[&str]) -> Fact<Option<Verdict>> {
    let turns_swap_on = |line: &&str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [source, _, "swap", ref rest @ ..] => {
            let is_manual = rest.first().is_some_and(|options| options.split(',').any(|option| option == "noauto"));
            !source.starts_with('#') && !is_manual && !masked.contains(&unit_of(source).as_str())
        }
        _ => false,
    };
    let lines: Vec<&str> = readings.file("/etc/fstab")?.unwrap_or("").lines().filter(turns_swap_on).collect();
    let verdict = Verdict::risk("/etc/fstab turns swap on at boot", FSTAB_REMEDY).fixes([Fix::CommentOutFstabSwap]);
    Ok((!lines.is_empty()).then(|| verdict.evidence(lines)))
}

fn mask(readings: &Readings, unit: &str, cause: String) -> Fact<Verdict> {
    // The mask is a link in the place of the administrator's own unit file, which systemctl will not overwrite.
    let own_file = readings.files(OWN_UNITS)?.into_iter().find(|(path, _)| file_name(path) == unit);
    let make_room = own_file.map(|(path, _)| format!("mv {} {} && ", quote(path), quote(&format!("{path}.bak"))));
    let remedy = format!("{}systemctl mask {}", make_room.unwrap_or_default(), quote(unit));
    Ok(Verdict::risk(cause, remedy).fixes([Fix::MaskUnit { unit: unit.to_owned() }]))
}

fn units(readings: &Readings, masked: &[&str]) -> Fact<Vec<Verdict>> {
    let mut links = Vec::new();
    for pattern in UNIT_LINKS {
        links.extend(readings.listing(pattern)?);
    }
    let is_pulled_in =
        |link: &&str| !masked.iter().any(|unit| file_name(link) == *unit || link.contains(&format!("/{unit}.")));
    let verdict = |link| {
        let unit = file_name(link);
        Ok(mask(readings, unit, format!("the unit {unit} turns swap on at boot"))?.evidence([link]))
    };
    links.into_iter().filter(is_pulled_in).map(verdict).collect()
}

fn zram(readings: &Readings, masked: &[&str]) -> Fact<Vec<Verdict>> {
    let is_off = readings.file("/proc/cmdline")?.is_some_and(|line| line.contains("systemd.zram=0"));
    if is_off || !readings.exists("/usr/lib/systemd/system-generators/zram-generator")? {
        return Ok(Vec::new());
    }
    let mut configs = readings.files("/etc/systemd/zram-generator.conf.d/*.conf")?;
    for path in ZRAM_CONFIGS {
        // The first that exists hides the others, even when it is empty.
        if let Some(text) = readings.file(path)? {
            configs.push((path, text));
            break;
        }
    }
    let mut found = Vec::new();
    for (path, text) in configs {
        let code =
            text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])).collect::<Vec<_>>().join("\n");
        for (device, body) in code.split('[').filter_map(|section| section.split_once(']')) {
            let unit = format!("dev-{device}.swap");
            if device.starts_with("zram") && !body.contains("mount-point") && !masked.contains(&unit.as_str()) {
                let cause = format!("the zram generator turns swap on at boot ({device})");
                found.push(mask(readings, &unit, cause)?.evidence([path]));
            }
        }
    }
    Ok(found)
}

fn rc_local(readings: &Readings) -> Fact<Option<Verdict>> {
    for path in ["/etc/rc.d/rc.local", "/etc/rc.local"] {
        let mut commands = readings.file(path)?.unwrap_or("").lines().map(str::trim);
        let is_swapon = |line: &&str| line.split_whitespace().next().is_some_and(|word| file_name(word) == "swapon");
        if let Some(line) = commands.find(is_swapon) {
            let remedy = format!("# Remove the swapon line from {path}");
            return Ok(Some(Verdict::risk(format!("{path} turns swap on at boot"), remedy).evidence([line])));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{self, expect};
    use crate::verdict::Status;

    const GENERATOR: &str = "/usr/lib/systemd/system-generators/zram-generator";

    fn clean() -> Readings {
        let files =
            ZRAM_CONFIGS.into_iter().chain(["/proc/cmdline", "/etc/fstab", "/etc/rc.local", "/etc/rc.d/rc.local"]);
        let others =
            [GENERATOR, OWN_UNITS, "/etc/systemd/system/swap.target", "/etc/systemd/zram-generator.conf.d/*.conf"];
        let readings = files.fold(Readings::as_root(), Readings::without_file);
        UNIT_LINKS.into_iter().chain(others).fold(readings, |readings, pattern| readings.with_listing(pattern, &[]))
    }

    fn verdict(readings: Readings) -> Fact<Verdict> {
        testing::judge(&CHECK, json!({}), readings)
    }

    #[test]
    fn fstab_counts_unless_commented_manual_or_masked() {
        let active = || clean().with_file("/etc/fstab", "/dev/mapper/rl-swap none swap defaults 0 0\n");
        expect(verdict(active()), Status::Warn, "fstab");
        let masked = active().with_files(OWN_UNITS, &[(r"/etc/systemd/system/dev-mapper-rl\x2dswap.swap", "")]);
        expect(verdict(masked), Status::Pass, "nothing");
        let harmless = " #/dev/a none swap sw\n/dev/b none swap sw,noauto\n/dev/swap /swap ext4 defaults\n";
        expect(verdict(clean().with_file("/etc/fstab", harmless)), Status::Pass, "nothing");
    }

    #[test]
    fn a_masked_target_pulls_in_no_unit() {
        let enabled = || clean().with_listing(UNIT_LINKS[0], &["/etc/systemd/system/swap.target.wants/swapfile.swap"]);
        expect(verdict(enabled()), Status::Warn, "swapfile.swap");
        let target = "/etc/systemd/system/swap.target";
        expect(verdict(enabled().with_files(target, &[(target, "")])), Status::Pass, "nothing");
    }

    #[test]
    fn a_unit_file_in_etc_makes_room_for_its_mask() {
        let enabled = || clean().with_listing(UNIT_LINKS[0], &["/etc/systemd/system/swap.target.wants/a.swap"]);
        assert_eq!(verdict(enabled()).unwrap().remedy.unwrap(), "systemctl mask a.swap");
        let own = enabled().with_files(OWN_UNITS, &[("/etc/systemd/system/a.swap", "[Swap]\nWhat=/a\n")]);
        let remedy = "mv /etc/systemd/system/a.swap /etc/systemd/system/a.swap.bak && systemctl mask a.swap";
        assert_eq!(verdict(own).unwrap().remedy.unwrap(), remedy);
    }

    #[test]
    fn an_empty_local_file_turns_the_zram_generator_off() {
        let zram =
            || clean().with_listing(GENERATOR, &[GENERATOR]).with_file(ZRAM_CONFIGS[2], "[zram0]\nzram-size = ram\n");
        expect(verdict(zram()), Status::Warn, "zram0");
        expect(verdict(zram().with_file(ZRAM_CONFIGS[1], "")), Status::Pass, "nothing");
    }
}
