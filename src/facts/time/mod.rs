//! Which time daemon runs, and what it follows.

use super::system::processes;
use super::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Message, msg};

pub static PROBE: Probe = Probe::new("time", include_str!("probe.sh"), calls);

/// As the process list cuts it.
const TIMESYNCD: &str = "systemd-timesyn";
/// Of several that run, the first counts.
const DAEMONS: [&str; 4] = ["chronyd", "ntpd", TIMESYNCD, "phc2sys"];
const TIMESYNCD_FOLDER: &str = "/run/systemd/timesync";
const TIMESYNCD_MARK: &str = "/run/systemd/timesync/synchronized";
const CHRONY_OWN_CLOCK: &str = "7F7F0101";

/// The text in each is the daemon's name.
#[derive(Debug, PartialEq)]
pub enum Source {
    NoDaemon,
    Unreached(&'static str),
    OwnClock(&'static str),
    /// With the server, where the daemon names it.
    Followed(&'static str, Option<String>),
    /// Why the daemon does not tell.
    Unknown(Message),
}

fn daemon(readings: &Readings) -> Fact<Option<&'static str>> {
    let running = processes::named(readings, &DAEMONS)?;
    Ok(DAEMONS.into_iter().find(|name| running.iter().any(|process| process.name == *name)))
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let mut calls = vec![Call::new("listing").args([TIMESYNCD_FOLDER, TIMESYNCD_MARK])];
    match daemon(context.readings) {
        Ok(Some("chronyd")) => calls.push(Call::new("probe_chrony")),
        Ok(Some("ntpd")) => calls.push(Call::new("probe_ntpd")),
        _ => {}
    }
    calls
}

pub fn source(readings: &Readings) -> Fact<Source> {
    // A daemon may be set up to answer no queries.
    let asked = |key, parse: fn(&str) -> Option<Source>| -> Fact<Source> {
        let reading = readings.raw(key)?;
        let unknown = msg!("the time daemon runs, but does not tell: {said}", said = reading.last_line());
        Ok(parse(&reading.text).filter(|_| !reading.timed_out()).unwrap_or(Source::Unknown(unknown)))
    };
    Ok(match daemon(readings)? {
        None => Source::NoDaemon,
        Some("chronyd") => asked("chrony-tracking", chrony)?,
        Some("ntpd") => asked("ntp-peers", ntpd)?,
        Some(TIMESYNCD) if readings.exists(TIMESYNCD_MARK)? => Source::Followed("systemd-timesyncd", None),
        Some(TIMESYNCD) if readings.exists(TIMESYNCD_FOLDER)? => Source::Unreached("systemd-timesyncd"),
        Some(TIMESYNCD) => Source::Unknown(msg!("systemd-timesyncd runs, but is too old to leave a sign of success")),
        Some(daemon) => Source::Unknown(msg!("{daemon} runs, but cannot be asked for its source", daemon)),
    })
}

fn chrony(tracking: &str) -> Option<Source> {
    let field = |name| tracking.lines().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim()));
    let reference = field("Reference ID")?;
    Some(if field("Leap status")? == "Not synchronised" {
        Source::Unreached("chrony")
    } else if reference.starts_with(CHRONY_OWN_CLOCK) || reference.starts_with("127.127.1.1") {
        Source::OwnClock("chrony")
    } else {
        Source::Followed("chrony", Some(reference.split(['(', ')']).nth(1)?.to_owned()))
    })
}

fn ntpd(peers: &str) -> Option<Source> {
    let chosen = peers.lines().find_map(|line| line.strip_prefix(['*', 'o'])?.split_whitespace().next());
    match chosen {
        Some(peer) if peer.starts_with("127.127.1.") || peer.starts_with("LOCAL") => Some(Source::OwnClock("ntpd")),
        Some(peer) => Some(Source::Followed("ntpd", Some(peer.to_owned()))),
        None => (peers.contains("refid") || peers.contains("No association")).then_some(Source::Unreached("ntpd")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ntpd_marks_its_chosen_peer() {
        // Written from the documentation of ntpq.
        let table = |row| format!("     remote           refid      st t when poll reach\n=====\n{row}\n");
        assert_eq!(
            ntpd(&table("*192.0.2.1 .GPS. 1 u 3 64 377")),
            Some(Source::Followed("ntpd", Some("192.0.2.1".into())))
        );
        assert_eq!(ntpd(&table(" 192.0.2.1 .INIT. 16 u - 64 0")), Some(Source::Unreached("ntpd")));
        assert_eq!(ntpd("ntpq: read: Connection refused"), None);
    }
}
