use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::os::{Distribution, Family, install_command};
use crate::facts::time::{self, Source};
use crate::model::{Fact, Finding, Id, Message, Missing, causes, msg};
use crate::plan::{role, setting};

causes!(TimeDaemonMissing, TimeSourceUnreached, TimeSourceUnknown, SeveralOwnClocks);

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
    needs: &[Need::Fact(&time::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// How many members follow their own clock.
struct OwnClocks(usize);

fn judge(node: &Node) -> Fact<Finding> {
    let (cause, problem) = match time::source(node.readings)? {
        Source::Followed(daemon, server) => {
            let evidence = server.map_or(msg!("it follows a server"), |server| msg!("it follows {server}", server));
            return Ok(Finding::pass(msg!("{daemon} is synchronised", daemon)).evidence([evidence]));
        }
        Source::Unknown(why) if node.readings.root => return Ok(Finding::unverified(Cause::TimeSourceUnknown, why)),
        Source::Unknown(why) => return Err(Missing::new(why).explained_by(Id::SudoNoprompt)),
        Source::OwnClock(daemon) => {
            let on_its_own = |other: &Node| {
                other.plan.has_any(role::MEMBERS) && matches!(time::source(other.readings), Ok(Source::OwnClock(_)))
            };
            if node.fleet.once(|| OwnClocks(node.fleet.nodes().filter(on_its_own).count())).0 == 1 {
                return Ok(Finding::pass(msg!("{daemon} serves this node's own clock", daemon)));
            }
            (
                Cause::SeveralOwnClocks,
                msg!("{daemon} follows only the node's own clock, as it does on other nodes", daemon),
            )
        }
        Source::Unreached(daemon) => (
            Cause::TimeSourceUnreached,
            msg!("{daemon} runs, but follows no time source, so the clock will drift", daemon),
        ),
        Source::NoDaemon => (Cause::TimeDaemonMissing, msg!("no time daemon is running, so the clock will drift")),
    };
    let remedy = msg!(
        "# Give the time daemon a server that the node can reach, and restart it.\n\
         # For chrony, in /etc/chrony.conf or /etc/chrony/chrony.conf: server ADDRESS iburst\n\
         # With no server on the site, give one node the lines \"local stratum 10\" and \"allow\", and name it on the others."
    );
    let remedy = if matches!(cause, Cause::TimeDaemonMissing) { with_chrony(node, remedy) } else { remedy };
    Ok(Finding::risk(cause, problem, remedy).repaired_if(node.settings.is_on(setting::SETS_UP_TIME_SYNC)?))
}

fn with_chrony(node: &Node, advice: Message) -> Message {
    let is_deb = Distribution::read(node.readings).is_ok_and(|system| system.family() == Family::Deb);
    let start = format!("systemctl enable --now {}", if is_deb { "chrony" } else { "chronyd" });
    let commands = format!("{}\n{start}", install_command(node.readings, ["chrony"; 3]));
    Message::join([Message::verbatim(commands), advice], "\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Reason;
    use crate::model::Status::{Pass, Warn};
    use crate::plan::NodePlan;

    const TIMESYNCD_FOLDER: &str = "/run/systemd/timesync";
    const TIMESYNCD_MARK: &str = "/run/systemd/timesync/synchronized";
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
        expect(
            judge(&CHECK, json!({}), running("chronyd").with("chrony-tracking", 254, SYNCHRONISED)),
            Warn,
            "not tell",
        );
        let timesyncd = |marks| {
            running("systemd-timesyn")
                .with_listing(TIMESYNCD_FOLDER, &[TIMESYNCD_FOLDER])
                .with_listing(TIMESYNCD_MARK, marks)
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
}
