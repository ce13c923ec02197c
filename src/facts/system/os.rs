//! The node's distribution, kernel and name.

use crate::facts::Readings;
use crate::model::{Fact, Missing, msg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Rpm,
    Deb,
    Other,
}

impl Family {
    /// The command to paste. dnf answers to `yum` too.
    pub fn command(self, action: &str, packages: &str) -> String {
        format!("{} {action} -y {packages}", if self == Self::Deb { "apt-get" } else { "yum" })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Distribution {
    /// In lower case: `rocky`, `ubuntu`, `kylin`.
    pub id: String,
    pub like: Vec<String>,
    pub name: String,
    pub version: String,
}

impl Distribution {
    pub fn read(readings: &Readings) -> Fact<Self> {
        let text = match readings.file("/etc/os-release")? {
            Some(text) => text,
            None => readings.file("/usr/lib/os-release")?.ok_or(Missing::new(msg!("there is no /etc/os-release")))?,
        };
        let field = |name| assignment(text, name).unwrap_or_default();
        // The specification lets it leave the id out.
        let id =
            assignment(text, "ID").or(assignment(text, "NAME").map(|_| "linux")).unwrap_or_default().to_lowercase();
        if id.is_empty() {
            return Err(Missing::garbled("/etc/os-release", text));
        }
        let mut like: Vec<String> = field("ID_LIKE").split_whitespace().map(str::to_lowercase).collect();
        if like.is_empty() && field("PLATFORM_ID").starts_with("platform:el") {
            like.push("rhel".into());
        } else if like.is_empty() && id == "uos" && ["eagle", "fou"].contains(&field("VERSION_CODENAME")) {
            like.push("debian".into());
        }
        let name = assignment(text, "NAME").unwrap_or(&id).to_owned();
        Ok(Self { id, like, name, version: field("VERSION_ID").to_owned() })
    }

    pub fn family(&self) -> Family {
        const DEB: &str = "debian ubuntu deepin pureos gnoppix openkylin";
        const RPM: &str = "rhel centos fedora rocky almalinux ol amzn kylin openeuler euleros anolis uos tencentos hce \
            nobara opencloudos alinux ctyunos bclinux kylinsec neokylin openmandriva";
        let is_one_of =
            |ids: &str| std::iter::once(&self.id).chain(&self.like).any(|id| ids.split(' ').any(|it| it == id));
        // Debian first: Kylin and UOS have editions of both kinds, and the Debian ones say so in ID_LIKE.
        if is_one_of(DEB) {
            Family::Deb
        } else if is_one_of(RPM) {
            Family::Rpm
        } else {
            Family::Other
        }
    }
}

/// Installs a package with the node's own manager, by its names on Red Hat's, Debian's and SUSE's systems.
pub fn install_command(readings: &Readings, names: [&str; 3]) -> String {
    package_command(readings, "install", names)
}

pub fn package_command(readings: &Readings, action: &str, [rpm, deb, suse]: [&str; 3]) -> String {
    let (yum, apt) = (Family::Rpm.command(action, rpm), Family::Deb.command(action, deb));
    let zypper = format!("zypper {action} -y {suse}");
    match Distribution::read(readings) {
        Ok(system) if system.family() == Family::Rpm => yum,
        Ok(system) if system.family() == Family::Deb => apt,
        Ok(system) if system.id == "sles" || system.like.iter().any(|id| id.contains("suse")) => zypper,
        _ => format!("{yum} || {apt} || {zypper}"),
    }
}

/// The last value of `NAME=value` in a file of shell assignments, without its quotes.
pub fn assignment<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let value = text
        .lines()
        .rev()
        .find_map(|line| line.trim().trim_start_matches('\u{feff}').strip_prefix(name)?.strip_prefix('='))?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']))
}

/// The kernel and `uname` print at least a line end.
fn value<'a>(what: &str, text: &'a str) -> Fact<&'a str> {
    if text.is_empty() { Err(Missing::garbled(what, text)) } else { Ok(text.trim()) }
}

fn kernel_value<'a>(readings: &'a Readings, path: &str) -> Fact<&'a str> {
    value(path, readings.required_file(path)?)
}

/// As `uname -m` prints it.
pub fn architecture(readings: &Readings) -> Fact<&str> {
    kernel_value(readings, "/proc/sys/kernel/arch").or_else(|_| value("uname -m", readings.output("arch")?))
}

/// The node's architecture in other spellings than the kernel's.
pub struct ArchitectureNames<'a> {
    /// As in image indexes.
    pub go: &'a str,
    pub debian: &'a str,
}

pub fn architecture_names(readings: &Readings) -> Fact<ArchitectureNames<'_>> {
    let go = go_architecture(architecture(readings)?);
    let debian = match go {
        "arm" => "armhf",
        "ppc64le" => "ppc64el",
        "386" => "i386",
        same => same,
    };
    Ok(ArchitectureNames { go, debian })
}

/// As Go spells the kernel's, rpm's or dpkg's name.
pub fn go_architecture(name: &str) -> &str {
    match name {
        "x86_64" | "x86_64_v2" => "amd64",
        "aarch64" => "arm64",
        "armv7l" | "armv7hl" | "armhf" => "arm",
        "loongarch64" => "loong64",
        "ppc64el" => "ppc64le",
        "i386" | "i686" => "386",
        same => same,
    }
}

pub fn kernel_release(readings: &Readings) -> Fact<&str> {
    kernel_value(readings, "/proc/sys/kernel/osrelease")
}

pub fn hostname(readings: &Readings) -> Fact<&str> {
    kernel_value(readings, "/proc/sys/kernel/hostname")
}

pub fn runs_systemd(readings: &Readings) -> Fact<bool> {
    readings.exists("/run/systemd/system")
}

pub fn python(readings: &Readings) -> Fact<Option<&str>> {
    Ok(Some(readings.output("python")?).filter(|path| !path.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn family(text: &str) -> Family {
        Distribution::read(&Readings::as_root().with_file("/etc/os-release", text)).unwrap().family()
    }

    #[test]
    fn families_follow_id_and_id_like() {
        assert_eq!(family("ID=\"openEuler\"\n"), Family::Rpm);
        assert_eq!(family("ID=kylin\nID_LIKE=debian\n"), Family::Deb);
        assert_eq!(family("ID=sles\n"), Family::Other);
    }

    #[test]
    fn a_package_is_installed_with_the_systems_manager() {
        let command =
            |text: &str| install_command(&Readings::as_root().with_file("/etc/os-release", text), ["r", "d", "s"]);
        assert_eq!(command("ID=rocky\n"), "yum install -y r");
        assert_eq!(command("ID=ubuntu\n"), "apt-get install -y d");
        assert_eq!(command("ID=opensuse-leap\nID_LIKE=suse\n"), "zypper install -y s");
    }
}
