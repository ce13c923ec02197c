//! SELinux, now and at the next boot, and AppArmor, which takes its place on other distributions.

use super::packages::installed::ensure_rpm_is_absent;
use super::system::os::assignment;
use super::{Call, Probe, Readings};
use crate::model::{Fact, Missing};
use crate::plan::setting;

pub static PROBE: Probe = Probe::new("selinux", include_str!("probe.sh"), |context| {
    let package = context.node.settings.get(setting::SELINUX_PACKAGE).ok().flatten();
    let package = package.filter(|_| mode(context.readings) == Ok(Mode::Enforcing));
    let policy = package.map(|name| Call::run(10, POLICY, "print_policy").arg(name));
    let files = Call::new("file").args([ENFORCE, CONFIG, APPARMOR, KERNEL_ARGUMENTS]);
    [files, Call::new("tool").arg(APPARMOR_PARSER)].into_iter().chain(policy).collect()
});

pub const CONFIG: &str = "/etc/selinux/config";
pub const APPARMOR_PARSER: &str = "apparmor_parser";
const POLICY: &str = "selinux-policy";
pub const ENFORCE: &str = "/sys/fs/selinux/enforce";
const APPARMOR: &str = "/sys/module/apparmor/parameters/enabled";
const KERNEL_ARGUMENTS: &str = "/proc/cmdline";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Enforcing,
    Permissive,
    Off,
}

pub fn mode(readings: &Readings) -> Fact<Mode> {
    match readings.file(ENFORCE)?.map(str::trim) {
        None => Ok(Mode::Off),
        Some("0") => Ok(Mode::Permissive),
        Some("1") => Ok(Mode::Enforcing),
        Some(other) => Err(Missing::garbled(ENFORCE, other)),
    }
}

/// Whether the policy of the `selinux_package` setting is there. Asked only where SELinux is enforcing.
pub fn has_policy(readings: &Readings) -> Fact<bool> {
    let answer = readings.command(POLICY)?;
    match answer.last_line() {
        "yes" => Ok(true),
        _ => ensure_rpm_is_absent(readings, POLICY, answer).map(|()| false),
    }
}

/// What the configuration file asks of the next boot.
pub struct AtBoot<'a> {
    pub is_enforcing: bool,
    pub policy: Option<&'a str>,
}

/// `None` when the file turns SELinux off, or the kernel's command line overrides it.
pub fn at_boot(readings: &Readings) -> Fact<Option<AtBoot<'_>>> {
    let config = readings.file(CONFIG)?.unwrap_or_default();
    // libselinux looks only at how the value starts, in any case.
    let mode = assignment(config, "SELINUX").map(str::to_lowercase).filter(|mode| !mode.starts_with("disabled"));
    let Some(mode) = mode else { return Ok(None) };
    let mut arguments = readings.required_file(KERNEL_ARGUMENTS)?.split_whitespace();
    let is_overridden = arguments.any(|argument| ["selinux=0", "enforcing=0"].contains(&argument));
    let asked = AtBoot { is_enforcing: mode.starts_with("enforcing"), policy: assignment(config, "SELINUXTYPE") };
    Ok((!is_overridden).then_some(asked))
}

pub fn apparmor_lacks_parser(readings: &Readings) -> Fact<bool> {
    match readings.file(APPARMOR)?.map(str::trim) {
        None | Some("N") => Ok(false),
        Some("Y") => Ok(readings.tool(APPARMOR_PARSER)?.is_none()),
        Some(other) => Err(Missing::garbled(APPARMOR, other)),
    }
}
