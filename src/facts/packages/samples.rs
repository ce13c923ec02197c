//! Readings of a healthy node, for tests to spoil.

use crate::facts::Readings;

pub const GOOD: &str = "[a]\nname=a\nbaseurl=http://mirror/$releasever/$basearch\n";

/// A node of this manager, with these lines in `[main]` and these `.repo` files.
pub fn yum_node(manager: &str, main: &str, files: &[&str]) -> Readings {
    let mut readings = Readings::as_root()
        .with("repo:manager", 0, &format!("{manager} /usr/bin/{manager}"))
        .with("repo:installed", 0, "= glibc 2.34-100.el9 x86_64 ii\nexit 0\n")
        .with("repo:release", 0, "= rocky-release 9.4 system-release(releasever) 9\n")
        .with("repo:interpreter", 0, "")
        .with("repo:lock-inodes", 0, "")
        .with("processes", 0, "1 0 S systemd\n70 1 S dnf-automatic\n")
        .with_file("/proc/sys/kernel/arch", "x86_64\n")
        .with_file("/etc/yum.conf", &format!("[main]\n{main}\n"))
        .with_file("/etc/dnf/dnf.conf", &format!("[main]\n{main}\n"))
        .without_file("/etc/yum/yum.conf")
        .with_listing("/etc/yum.repos.d", &["/etc/yum.repos.d"])
        .with_tool("curl", Some("/usr/bin/curl"));
    for folder in ["/etc/yum/vars", "/etc/dnf/vars", "/usr/share/dnf5/vars.d"] {
        readings.insert(format!("repo:variables:{folder}"), 0, "");
    }
    for pattern in [
        "/etc/yum/repos.d/*.repo",
        "/etc/distro.repos.d/*.repo",
        "/usr/share/dnf5/repos.d/*.repo",
        "/usr/share/dnf5/repos.override.d/*.repo",
        "/etc/dnf/repos.override.d/*.repo",
        "/usr/share/dnf5/libdnf.conf.d/*.conf",
        "/etc/dnf/libdnf5.conf.d/*.conf",
    ] {
        readings = readings.with_listing(pattern, &[]);
    }
    let paths: Vec<String> = (0..files.len()).map(|number| format!("/etc/yum.repos.d/{number}.repo")).collect();
    let files: Vec<(&str, &str)> = paths.iter().map(String::as_str).zip(files.iter().copied()).collect();
    readings.with_files("/etc/yum.repos.d/*.repo", &files)
}

/// What `apt-get update` says on `apt_node`.
pub const APT_UPDATE: &str = "Get:1 http://mirror stable InRelease [845 B]\n";

/// A node whose one source has answered. No trial has been made.
pub fn apt_node() -> Readings {
    Readings::as_root()
        .with("repo:manager", 0, "apt /usr/bin/apt-get")
        .with("repo:installed", 0, "= libc6 2.36 amd64 ii\nexit 0\n")
        .with("repo:apt-syntax", 0, " \n")
        .with("repo:apt-releases", 0, &format!("{APT_UPDATE}@@checksums\n"))
        .with_file("/proc/sys/kernel/arch", "x86_64\n")
        .with_file("/etc/apt/sources.list", "deb http://mirror stable main\n")
        .with_listing("/etc/apt/sources.list.d/*.list", &[])
        .with_listing("/etc/apt/sources.list.d/*.sources", &[])
}
