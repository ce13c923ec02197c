use crate::checks::{Check, Fleet, Judge, Node};
use crate::facts::system::clock::Offset;
use crate::model::{Fact, Finding, Id, Message, Missing, causes, msg, plural};
use crate::plan::{role, setting};

causes!(ClockSkewed, ClockSlightlySkewed, ClocksOffControlMachine, ClockAnswerSlow);

pub const CHECK: Check = Check {
    id: Id::TimeSkew,
    title: "The clock agrees with the other nodes",
    doc: "\
## What it checks
Compares each node's clock with the median of the fleet. Fails beyond 30 s and warns beyond 1 s, after taking off the
time that the question and its answer were under way. Of two middle clocks, the one nearer to the control machine's
counts. Warns when the whole fleet is over 30 s from the control machine. With `--adding`, the median is the members'.
Under sealos, a clock that is 5 s from the control machine's fails.

## Why it matters
A certificate made on one node \"is not yet valid\" on a node that lags. etcd complains from a difference of 1 s, and
ZooKeeper's sessions and Kerberos tickets expire.

## How to fix
Point chrony on every node at one server inside the site, then step the clock with `chronyc makestep`.",
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const BREAKS_S: f64 = 30.0;
const NOTICED_S: f64 = 1.0;

fn remedy() -> Message {
    msg!(
        "# Name one time server of the site in chrony.conf on every node, then:\n\
         systemctl restart chronyd && chronyc waitsync 6 && chronyc makestep\n\
         # Without a server, copy the time from a correct machine (date +%s there): date -s @SECONDS && hwclock --systohc"
    )
}

/// `10 min behind the control machine`
fn difference(own: Offset, other: Offset, reference: Message) -> Message {
    let gap = own.seconds - other.seconds;
    match gap < 0.0 {
        true => msg!("{span} behind {reference}", span = span(-gap), reference),
        false => msg!("{span} ahead of {reference}", span = span(gap), reference),
    }
}

fn span(seconds: f64) -> Message {
    match seconds {
        ..120.0 => msg!("{count} s", count = format!("{seconds:.0}")),
        ..7200.0 => msg!("{count} min", count = format!("{:.0}", seconds / 60.0)),
        ..172_800.0 => msg!("{count} h", count = format!("{:.0}", seconds / 3600.0)),
        ..63_115_200.0 => msg!("{count} days", count = format!("{:.0}", seconds / 86_400.0)),
        _ => msg!("{count} years", count = format!("{:.1}", seconds / 31_557_600.0)),
    }
}

struct Median {
    offset: Offset,
    clocks: usize,
}

fn median(fleet: &Fleet) -> Option<Median> {
    let offsets = |has_joined| {
        let nodes = fleet.nodes().filter(|node| node.plan.has_any(role::MEMBERS) && node.plan.has_joined == has_joined);
        Vec::from_iter(nodes.filter_map(|node| Offset::read(node.readings).ok()))
    };
    // However many they are, new nodes must follow the running cluster.
    let mut offsets = Some(offsets(true)).filter(|members| !members.is_empty()).unwrap_or_else(|| offsets(false));
    offsets.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    // The mean of two middle clocks would be a time that no node has, and put both in the wrong.
    let middle = offsets.get(offsets.len().checked_sub(1)? / 2..=offsets.len() / 2)?;
    let offset = *middle.iter().min_by(|a, b| a.seconds.abs().total_cmp(&b.seconds.abs()))?;
    Some(Median { offset, clocks: offsets.len() })
}

fn judge(node: &Node) -> Fact<Finding> {
    let own = Offset::read(node.readings)?;
    let median = node.fleet.once(|| median(node.fleet));
    let Some(Median { offset: fleet, clocks }) = *median else { return Err(Missing::new(msg!("no clock was read"))) };
    let apart = msg!("the clock is {difference}", difference = difference(own, fleet, msg!("the fleet's median")));
    let fleet_is_off = fleet.sure_gap(Offset::CONTROL) > BREAKS_S;
    let remedy = remedy();
    let limit = node.settings.get(setting::MAX_CLOCK_GAP_S)?.filter(|it| own.sure_gap(Offset::CONTROL) >= *it as f64);
    let finding = if let Some(limit) = limit {
        let difference = difference(own, Offset::CONTROL, msg!("the control machine"));
        let message = msg!("the clock is {difference}, and the installer stops at {limit} s", difference, limit);
        Finding::fail(Cause::ClockSkewed, message, remedy)
    } else if own.sure_gap(fleet) > BREAKS_S && fleet_is_off && own.sure_gap(Offset::CONTROL) <= BREAKS_S {
        let remedy = msg!("# The other nodes are probably the wrong ones; correct those.\n{remedy}", remedy);
        Finding::fail(Cause::ClockSkewed, msg!("{apart}, but agrees with the control machine", apart), remedy)
    } else if own.sure_gap(fleet) > BREAKS_S {
        Finding::fail(Cause::ClockSkewed, apart, remedy)
    } else if own.sure_gap(fleet) > NOTICED_S {
        Finding::risk(Cause::ClockSlightlySkewed, apart, remedy)
    } else if fleet_is_off {
        let difference = difference(fleet, Offset::CONTROL, msg!("the control machine"));
        let message = match clocks {
            1 => msg!("the clock is {difference}", difference),
            _ => msg!("the fleet's clocks are {difference}", difference),
        };
        let remedy =
            msg!("# Find out which side is right; it may be the control machine that is wrong.\n{remedy}", remedy);
        Finding::risk(Cause::ClocksOffControlMachine, message, remedy)
    } else if (own.seconds - fleet.seconds).abs() + own.error + fleet.error > BREAKS_S {
        Finding::unverified(Cause::ClockAnswerSlow, msg!("the answers took too long to compare the clocks closely"))
    } else {
        Finding::pass(if clocks == 1 { msg!("agrees with the control machine") } else { msg!("agrees with the fleet") })
    };
    Ok(finding.evidence([msg!(
        "against the control machine: this node {own} s (± {error} s), the median of {nodes} {median} s",
        own = format!("{:+.2}", own.seconds),
        error = format!("{:.2}", own.error),
        nodes = plural!(clocks, "{count} node", "{count} nodes"),
        median = format!("{:+.2}", fleet.seconds)
    )]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::{ClockWindow, Readings};
    use crate::model::Status;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    const NOW: f64 = 1_700_000_000.0;

    fn clock(text: &str, delay: f64) -> Readings {
        let clock_window = Some(ClockWindow { asked: NOW, answered: NOW + delay });
        Readings { clock_window, ..Readings::as_root().with("clock", 0, text) }
    }

    /// Each node's offset, and how long its answer took.
    fn verdicts(nodes: &[(f64, f64)]) -> Vec<Verdict> {
        let node = |&(offset, delay): &(f64, f64)| {
            (NodePlan::sample("n", &["worker"], json!({})), clock(&format!("{:.9}\n", NOW + offset), delay))
        };
        let snapshot = snapshot(nodes.iter().map(node).collect());
        (0..nodes.len()).map(|index| judge_in(&CHECK, &snapshot, index).unwrap()).collect()
    }

    fn statuses(offsets: &[f64]) -> Vec<Status> {
        let nodes: Vec<_> = offsets.iter().map(|offset| (*offset, 0.02)).collect();
        verdicts(&nodes).iter().map(|verdict| verdict.status).collect()
    }

    #[test]
    fn only_the_odd_clock_is_blamed_even_among_two() {
        assert_eq!(statuses(&[0.0, 0.3, -600.0, 5.0, 0.1]), [Pass, Pass, Fail, Warn, Pass]);
        assert_eq!(statuses(&[0.0, -600.0]), [Pass, Fail]);
        assert_eq!(statuses(&[600.0, 0.0]), [Fail, Pass]);
    }

    #[test]
    fn a_fleet_that_agrees_far_from_the_control_machine_warns() {
        let found = verdicts(&[(-1e8, 0.0), (-1e8, 0.0), (0.0, 0.0)]);
        expect(Ok(found[0].clone()), Warn, "3.2 years behind the control machine");
        expect(Ok(found[2].clone()), Fail, "but agrees with the control machine");
        assert_eq!(statuses(&[-600.0]), [Warn]);
    }

    #[test]
    fn a_slow_answer_is_no_skew() {
        assert_eq!(verdicts(&[(0.0, 0.1), (0.0, 0.1), (7.9, 8.0)])[2].status, Pass);
        expect(Ok(verdicts(&[(0.0, 0.1), (0.0, 0.1), (0.0, 80.0)]).remove(2)), Warn, "too long");
    }
}
