//! The kernel parameters that pod traffic depends on: their values now, and what sets them at boot.

use crate::facts::{Call, Probe, Readings};
use crate::model::{Fact, Missing};

pub static PROBE: Probe = Probe::new("sysctl", "", |_| {
    let keys = IPV4_KEYS.iter().chain(&IPV6_KEYS).chain([&DISABLE_IPV6]).chain(&ARP_IGNORE);
    vec![Call::new("file").args(keys.map(|key| path_of(key))).arg(MAIN_FILE), Call::new("files").arg(DROP_INS)]
});

pub const IPV4_KEYS: [&str; 2] = ["net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"];
pub const IPV6_KEYS: [&str; 2] = ["net.ipv6.conf.all.forwarding", "net.bridge.bridge-nf-call-ip6tables"];
pub const DISABLE_IPV6: &str = "net.ipv6.conf.all.disable_ipv6";
/// The larger counts for a new interface.
pub const ARP_IGNORE: [&str; 2] = ["net.ipv4.conf.all.arp_ignore", "net.ipv4.conf.default.arp_ignore"];
pub const MAIN_FILE: &str = "/etc/sysctl.conf";
pub const DROP_INS: &str = "/etc/sysctl.d/*.conf";

/// Where the first separator is a dot, a slash stands for a dot in a name, as in `net.ipv4.conf.eth0/100.rp_filter`.
pub fn path_of(key: &str) -> String {
    let is_dotted = key.chars().find(|letter| matches!(letter, '.' | '/')) == Some('.');
    let swap = |letter| match letter {
        '.' if is_dotted => '/',
        '/' if is_dotted => '.',
        other => other,
    };
    format!("/proc/sys/{}", key.chars().map(swap).collect::<String>())
}

/// `None` when the kernel lacks the parameter, as it does until its module is loaded.
pub fn value(readings: &Readings, key: &str) -> Fact<Option<i64>> {
    let path = path_of(key);
    readings.file(&path)?.map(|text| text.trim().parse().map_err(|_| Missing::garbled(&path, text))).transpose()
}

/// The file whose line has the last word, if it turns the key off. `sysctl --system` reads the main file last; at boot
/// systemd reads it only through its link among the drop-ins, where a later name beats it.
pub fn turned_off_in<'a>(readings: &'a Readings, key: &str) -> Fact<Option<&'a str>> {
    let last_word = |files: &[(&'a str, &'a str)]| {
        let lines = files.iter().flat_map(|&(path, text)| text.lines().map(move |line| (path, line)));
        let mut values = lines.filter_map(|(path, line)| {
            let (name, value) = line.split_once('=')?;
            (name.trim().trim_start_matches('-').replace('/', ".") == key).then(|| (path, value.trim()))
        });
        values.next_back().filter(|(_, value)| *value == "0").map(|(path, _)| path)
    };
    let main = readings.file(MAIN_FILE)?.map(|text| (MAIN_FILE, text));
    Ok(last_word(main.as_slice()).or(last_word(&readings.files(DROP_INS)?)))
}

/// Commands that give the key this value now, and after every other file at boot.
pub fn lasting_change(key: &str, value: i64) -> String {
    format!(
        "sed -i --follow-symlinks '/^[[:space:]]*{key}[[:space:]]*=/d' {MAIN_FILE} {DROP_INS} 2>/dev/null\n\
         echo '{key} = {value}' >>/etc/sysctl.d/99-kubernetes.conf && sysctl -w {key}={value}"
    )
}

#[cfg(test)]
mod tests {
    use super::path_of;

    #[test]
    fn an_interface_may_have_a_dot_in_its_name() {
        for key in ["net.ipv4.conf.eth0/100.rp_filter", "net/ipv4/conf/eth0.100/rp_filter"] {
            assert_eq!(path_of(key), "/proc/sys/net/ipv4/conf/eth0.100/rp_filter");
        }
    }
}
