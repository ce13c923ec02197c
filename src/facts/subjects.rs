//! What a reading is, in words, for the message that it could not be had.

use crate::model::{Message, msg};

/// A noun phrase.
pub fn of(key: &str) -> Message {
    let (kind, name) = key.split_once(':').unwrap_or((key, ""));
    match kind {
        "file" | "listing" | "place" | "entries" | "leftovers" | "driver-data" => msg!("the look at {name}", name),
        "tool" | "on-given-path" => msg!("the search for the program {name}", name),
        "version" => Message::verbatim(format!("{name} --version")),
        "resolve" | "backend" => msg!("the lookup of the name {name}", name),
        "superblock" | "xfs-info" => msg!("the look at the file system on {name}", name),
        "unit-state" | "unit-log" => msg!("the question to systemd about {name}", name),
        "command-line" | "runtime-environment" => msg!("the look at process {name}", name),
        "repo" if name.starts_with("installed") || name == "release" => msg!("the listing of the installed packages"),
        "repo" if name.starts_with("apt-") => Message::verbatim("apt-get"),
        "repo" => msg!("the question to the package manager"),
        "haproxy-config" | "haproxy-validation" => msg!("the look at HAProxy's configuration"),
        "firewall-rules" | "filter-rules" => msg!("the listing of the firewall's rules"),
        "processes" | "contained-processes" => msg!("the listing of the processes"),
        "sockets" | "sockets-again" | "port-holders" => msg!("the listing of the open ports"),
        "name-servers" => msg!("the question to the name servers"),
        "chrony-tracking" => Message::verbatim("chronyc tracking"),
        "ntp-peers" => Message::verbatim("ntpq -p"),
        "clock" => Message::verbatim("date"),
        "docker-info" => Message::verbatim("docker info"),
        "containerd-plugins" => Message::verbatim("ctr plugins ls"),
        "python-version" => Message::verbatim("python -V"),
        "fsync" => msg!("the timing of the disk"),
        "nfs" => msg!("the question to the NFS server"),
        _ if kind.contains("registr") => msg!("the question to the registry"),
        _ if kind.starts_with("download") => msg!("the question to the file server"),
        _ if kind.starts_with("site.") => msg!("the profile's own command"),
        _ => msg!("the look at the node's {subject}", subject = kind.replace('-', " ")),
    }
}
