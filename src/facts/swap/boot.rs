//! What turns swap on at boot, as systemd and its generators see it.

use crate::facts::Readings;
use crate::model::Fact;
use crate::util::location::file_name;

const FSTAB: &str = "/etc/fstab";
const KERNEL_ARGUMENTS: &str = "/proc/cmdline";
const RC_LOCAL: [&str; 2] = ["/etc/rc.d/rc.local", "/etc/rc.local"];
pub const FILES: [&str; 4] = [FSTAB, KERNEL_ARGUMENTS, RC_LOCAL[0], RC_LOCAL[1]];
pub const OWN_UNITS: &str = "/etc/systemd/system/*.swap";
pub const TARGET: &str = "/etc/systemd/system/swap.target";
pub const UNIT_LINKS: [&str; 6] = [
    "/etc/systemd/system/*.wants/*.swap",
    "/etc/systemd/system/*.requires/*.swap",
    "/usr/lib/systemd/system/*.wants/*.swap",
    "/run/systemd/generator.late/*.wants/*.swap",
    "/etc/systemd/system/*.wants/zram*.service",
    "/etc/systemd/system/*.wants/dphys-swapfile.service",
];
pub const ZRAM_GENERATOR: &str = "/usr/lib/systemd/system-generators/zram-generator";
pub const ZRAM_CONFIGS: [&str; 3] =
    ["/run/systemd/zram-generator.conf", "/etc/systemd/zram-generator.conf", "/usr/lib/systemd/zram-generator.conf"];
pub const ZRAM_DROP_INS: &str = "/etc/systemd/zram-generator.conf.d/*.conf";

pub enum Activation<'a> {
    Fstab {
        lines: Vec<&'a str>,
    },
    /// `own_file` is the administrator's unit file, which lies where a mask would go.
    Unit {
        name: &'a str,
        link: &'a str,
        own_file: Option<&'a str>,
    },
    Zram {
        device: String,
        config: &'a str,
        own_file: Option<&'a str>,
    },
    RcLocal {
        path: &'a str,
        line: &'a str,
    },
}

/// Without those that a mask keeps from starting.
pub fn activations(readings: &Readings) -> Fact<Vec<Activation<'_>>> {
    let mut files = readings.files(OWN_UNITS)?;
    files.extend(readings.files(TARGET)?);
    let units = OwnUnits(files);
    let mut found = enabled_units(readings, &units)?;
    if !units.masks("swap.target") {
        found.extend(fstab(readings, &units)?);
        found.extend(zram(readings, &units)?);
    }
    found.extend(rc_local(readings)?);
    Ok(found)
}

/// Path and text of the swap units in `/etc`.
struct OwnUnits<'a>(Vec<(&'a str, &'a str)>);

impl<'a> OwnUnits<'a> {
    /// A unit that is empty, as a link to /dev/null is, cannot be started.
    fn masked(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, text)| text.is_empty()).map(|(path, _)| file_name(path))
    }

    fn masks(&self, unit: &str) -> bool {
        self.masked().any(|masked| masked == unit)
    }

    fn file_of(&self, unit: &str) -> Option<&'a str> {
        self.0.iter().map(|(path, _)| *path).find(|path| file_name(path) == unit)
    }
}

/// The unit that systemd makes of a device or file in fstab.
fn unit_of(source: &str) -> String {
    let path = match source.split_once('=') {
        Some((tag @ ("UUID" | "LABEL" | "PARTUUID" | "PARTLABEL"), value)) => {
            format!("dev/disk/by-{}/{}", tag.to_lowercase(), value.trim_matches(['"', '\'']))
        }
        _ => source.trim_start_matches('/').to_owned(),
    };
    let escaped = path.bytes().enumerate().map(|(position, byte)| match char::from(byte) {
        '/' => "-".to_owned(),
        '.' if position > 0 => ".".to_owned(),
        plain if plain.is_ascii_alphanumeric() || plain == ':' || plain == '_' => plain.to_string(),
        _ => format!(r"\x{byte:02x}"),
    });
    escaped.collect::<String>() + ".swap"
}

fn fstab<'a>(readings: &'a Readings, units: &OwnUnits) -> Fact<Option<Activation<'a>>> {
    let turns_swap_on = |line: &&str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [source, _, "swap", ref rest @ ..] => {
            let is_manual = rest.first().is_some_and(|options| options.split(',').any(|option| option == "noauto"));
            !source.starts_with('#') && !is_manual && !units.masks(&unit_of(source))
        }
        _ => false,
    };
    let lines: Vec<&str> = readings.file(FSTAB)?.unwrap_or("").lines().filter(turns_swap_on).collect();
    Ok((!lines.is_empty()).then_some(Activation::Fstab { lines }))
}

fn enabled_units<'a>(readings: &'a Readings, units: &OwnUnits<'a>) -> Fact<Vec<Activation<'a>>> {
    let mut found = Vec::new();
    for pattern in UNIT_LINKS {
        for link in readings.listing(pattern)? {
            let name = file_name(link);
            if !units.masked().any(|masked| name == masked || link.contains(&format!("/{masked}."))) {
                found.push(Activation::Unit { name, link, own_file: units.file_of(name) });
            }
        }
    }
    Ok(found)
}

fn zram<'a>(readings: &'a Readings, units: &OwnUnits<'a>) -> Fact<Vec<Activation<'a>>> {
    let is_off = readings.file(KERNEL_ARGUMENTS)?.is_some_and(|line| line.contains("systemd.zram=0"));
    if is_off || !readings.exists(ZRAM_GENERATOR)? {
        return Ok(Vec::new());
    }
    let mut configs = readings.files(ZRAM_DROP_INS)?;
    for path in ZRAM_CONFIGS {
        // The first that exists hides the others, even when it is empty.
        if let Some(text) = readings.file(path)? {
            configs.push((path, text));
            break;
        }
    }
    let mut found = Vec::new();
    for (config, text) in configs {
        let code: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])).collect();
        for (device, body) in code.join("\n").split('[').filter_map(|section| section.split_once(']')) {
            let unit = format!("dev-{device}.swap");
            if device.starts_with("zram") && !body.contains("mount-point") && !units.masks(&unit) {
                found.push(Activation::Zram { device: device.to_owned(), config, own_file: units.file_of(&unit) });
            }
        }
    }
    Ok(found)
}

fn rc_local(readings: &Readings) -> Fact<Option<Activation<'_>>> {
    for path in RC_LOCAL {
        if let Some(line) = readings.file(path)?.unwrap_or("").lines().map(str::trim).find(|line| turns_on(line)) {
            return Ok(Some(Activation::RcLocal { path, line }));
        }
    }
    Ok(None)
}

/// The program and its arguments, if the line starts with swapon.
pub fn swapon_command(line: &str) -> Option<(&str, Vec<&str>)> {
    let mut words = line.split(['#', ';', '|', '&', '>']).next()?.split_whitespace();
    Some((words.next().filter(|program| file_name(program) == "swapon")?, words.collect()))
}

/// Alone, and with some of its flags, swapon only lists.
fn turns_on(line: &str) -> bool {
    let lists = |flag: &str| ["-s", "--summary"].contains(&flag) || flag.starts_with("--show");
    swapon_command(line).is_some_and(|(_, arguments)| arguments.first().is_some_and(|first| !lists(first)))
}

#[cfg(test)]
mod tests {
    use super::{turns_on, unit_of};

    #[test]
    fn a_swapon_that_only_lists_turns_nothing_on() {
        assert_eq!(["/sbin/swapon -a", "swapon /swap", "swapon ***"].map(turns_on), [true; 3]);
        assert_eq!(["swapon -s", "swapon --show=NAME", "swapon", "swapon | logger"].map(turns_on), [false; 4]);
    }

    #[test]
    fn a_source_in_fstab_has_the_unit_that_systemd_gives_it() {
        assert_eq!(unit_of("PARTUUID=1a-02"), r"dev-disk-by\x2dpartuuid-1a\x2d02.swap");
        assert_eq!(unit_of("LABEL=\"my_swap\""), r"dev-disk-by\x2dlabel-my_swap.swap");
        assert_eq!(unit_of("/swap.img"), "swap.img.swap");
        assert_eq!(unit_of("/.swap"), r"\x2eswap.swap");
    }
}
