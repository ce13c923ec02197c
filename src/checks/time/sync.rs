use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::processes;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Id, Missing};
use crate::plan::{role, setting};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::TimeSync,
    title: "The clock follows a time source",
    doc: "\
## What it checks
Warns when no time daemon runs, or when chrony, ntpd or systemd-timesyncd runs but follows no source. One node may
serve its own clock to the others; several that do so are not in step.

## Why it matters
A stock system names public time servers, which an air gap cuts off. Clocks that agree today then drift apart by
seconds a week.

## How to fix
Name a time server of the site in `chrony.conf`. Where there is none, make one node the server with `local stratum 10`
and `allow`.",
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe::new("time", include_str!("../../../checks/probes/time.sh"), calls);

const TIMESYNCD: &str = "systemd-timesyn";
const DAEMONS: [&str; 4] = ["chronyd", "ntpd", TIMESYNCD, "phc2sys"];
const TIMESYNCD_FOLDER: &str = "/run/systemd/timesync";
const TIMESYNCD_MARK: &str = "/run/systemd/timesync/synchronized";
const CHRONY_OWN_CLOCK: &str = "7F7F0101";
const REMEDY: &str = "\
# Give the time daemon a server that the node can reach, and restart it.
# For chrony, in /etc/chrony.conf or /etc/chrony/chrony.conf: server ADDRESS iburst
# With no server on the site, give one node the lines \"local stratum 10\" and \"allow\", and name it on the others.";

#[derive(Debug, PartialEq)]
enum Source {
    NoDaemon,
    Unreached(&'static str),
    OwnClock(&'static str),
    Followed(&'static str, String),
    Unknown(String),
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

fn source(readings: &Readings) -> Fact<Source> {
    // A daemon may be set up to answer no queries.
    let asked = |key, parse: fn(&str) -> Option<Source>| -> Fact<Source> {
        let reading = readings.raw(key)?;
        let unknown = || Source::Unknown(format!("the time daemon runs, but does not tell: {}", reading.last_line()));
        Ok(parse(&reading.text).unwrap_or_else(unknown))
    };
    Ok(match daemon(readings)? {
        None => Source::NoDaemon,
        Some("chronyd") => asked("chrony-tracking", chrony)?,
        Some("ntpd") => asked("ntp-peers", ntpd)?,
        Some(TIMESYNCD) if readings.exists(TIMESYNCD_MARK)? => Source::Followed("systemd-timesyncd", "a server".into()),
        Some(TIMESYNCD) if readings.exists(TIMESYNCD_FOLDER)? => Source::Unreached("systemd-timesyncd"),
        Some(TIMESYNCD) => Source::Unknown("systemd-timesyncd runs, but is too old to leave a sign of success".into()),
        Some(other) => Source::Unknown(format!("{other} runs, but cannot be asked for its source")),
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
        Source::Followed("chrony", reference.split(['(', ')']).nth(1)?.to_owned())
    })
}

fn ntpd(peers: &str) -> Option<Source> {
    let chosen = peers.lines().find_map(|line| line.strip_prefix(['*', 'o'])?.split_whitespace().next());
    match chosen {
        Some(peer) if peer.starts_with("127.127.1.") || peer.starts_with("LOCAL") => Some(Source::OwnClock("ntpd")),
        Some(peer) => Some(Source::Followed("ntpd", peer.to_owned())),
        None => (peers.contains("refid") || peers.contains("No association")).then_some(Source::Unreached("ntpd")),
    }
}

struct OwnClocks(usize);

fn judge(node: &Node) -> Fact<Verdict> {
    let problem = match source(node.readings)? {
        Source::Followed(daemon, source) => {
            return Ok(Verdict::pass(format!("{daemon} is synchronised")).evidence([format!("it follows {source}")]));
        }
        Source::Unknown(why) if node.readings.root => return Ok(Verdict::unverified(why)),
        Source::Unknown(why) => return Err(Missing::blocked_by(Id::SudoNoprompt, why)),
        Source::OwnClock(daemon) => {
            let on_its_own = |other: &Node| {
                other.plan.has_any(role::MEMBERS) && matches!(source(other.readings), Ok(Source::OwnClock(_)))
            };
            if node.fleet.once(|| OwnClocks(node.fleet.nodes().filter(on_its_own).count())).0 == 1 {
                return Ok(Verdict::pass(format!("{daemon} serves this node's own clock")));
            }
            format!("{daemon} follows only the node's own clock, as it does on other nodes")
        }
        Source::Unreached(daemon) => format!("{daemon} runs, but follows no time source"),
        Source::NoDaemon => "no time daemon is running".into(),
    };
    let verdict =
        if node.settings.is_on(setting::SETS_UP_TIME_SYNC)? { Verdict::installer_repairs } else { Verdict::risk };
    Ok(verdict(problem, REMEDY))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge, judge_in, snapshot};
    use crate::model::Reason;
    use crate::model::Status::{Pass, Warn};
    use crate::plan::NodePlan;

    const SYNCHRONISED: &str = include_str!("../../../tests/data/time/chronyc-synchronised.txt");
    const NO_SOURCE: &str = include_str!("../../../tests/data/time/chronyc-no-source.txt");
    const LOCAL: &str = include_str!("../../../tests/data/time/chronyc-local.txt");

    fn running(name: &str) -> Readings {
        Readings::as_root().with("processes", 0, &format!("1 0 S systemd\n9 1 S {name}\n"))
    }

    fn chronyd(tracking: &str) -> Readings {
        running("chronyd").with("chrony-tracking", 0, tracking)
    }

    #[test]
    fn a_daemon_that_runs_must_also_have_a_source() {
        expect(judge(&CHECK, json!({}), chronyd(SYNCHRONISED)), Pass, "follows 127.0.0.1");
        expect(judge(&CHECK, json!({}), chronyd(NO_SOURCE)), Warn, "follows no time source");
        expect(judge(&CHECK, json!({}), chronyd("506 Cannot talk to daemon")), Warn, "does not tell: 506");
        let timesyncd = |marks| {
            running(TIMESYNCD).with_listing(TIMESYNCD_FOLDER, &[TIMESYNCD_FOLDER]).with_listing(TIMESYNCD_MARK, marks)
        };
        expect(judge(&CHECK, json!({}), timesyncd(&[TIMESYNCD_MARK])), Pass, "synchronised");
        expect(judge(&CHECK, json!({}), timesyncd(&[])), Warn, "follows no time source");
        let verdict = expect(judge(&CHECK, json!({"sets_up_time_sync": true}), running("sh")), Warn, "no time daemon");
        assert_eq!(verdict.reason, Some(Reason::InstallerRepairs));
    }

    #[test]
    fn only_one_node_may_be_its_own_source() {
        let first = |other| {
            let node = |tracking| (NodePlan::sample("n", &["worker"], json!({})), chronyd(tracking));
            judge_in(&CHECK, &snapshot(vec![node(LOCAL), node(other)]), 0)
        };
        expect(first(SYNCHRONISED), Pass, "serves");
        expect(first(LOCAL), Warn, "own clock");
    }

    #[test]
    fn ntpd_marks_its_chosen_peer() {
        // Written from the documentation of ntpq.
        let table = |row| format!("     remote           refid      st t when poll reach\n=====\n{row}\n");
        assert_eq!(ntpd(&table("*192.0.2.1 .GPS. 1 u 3 64 377")), Some(Source::Followed("ntpd", "192.0.2.1".into())));
        assert_eq!(ntpd(&table(" 192.0.2.1 .INIT. 16 u - 64 0")), Some(Source::Unreached("ntpd")));
        assert_eq!(ntpd("ntpq: read: Connection refused"), None);
    }
}
