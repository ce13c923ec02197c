use crate::checks::{Check, Fleet, Judge, Node};
use crate::facts::Readings;
use crate::model::{Fact, Id, Missing};
use crate::plan::role;
use crate::util::humanize::counted;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::TimeSkew,
    title: "The clock agrees with the other nodes",
    doc: "\
## What it checks
Compares each node's clock with the median of the fleet. Fails beyond 30 s and warns beyond 1 s, after taking off the
time that the question and its answer were under way. Of two middle clocks, the one nearer to the control machine's
counts. Warns when the whole fleet is over 30 s from the control machine.

## Why it matters
A certificate made on one node \"is not yet valid\" on a node that lags. etcd complains from a difference of 1 s, and
ZooKeeper's sessions and Kerberos tickets expire.

## How to fix
Point chrony on every node at one server inside the site, then step the clock with `chronyc makestep`.",
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const BREAKS_S: f64 = 30.0;
const NOTICED_S: f64 = 1.0;
const REMEDY: &str = "\
# Name one time server of the site in chrony.conf on every node, then:
chronyc makestep
# Without a server, copy the time from a correct machine (date +%s there): date -s @SECONDS && hwclock --systohc";

/// A node's clock minus the control machine's, in seconds.
#[derive(Clone, Copy)]
struct Offset {
    seconds: f64,
    error: f64,
}

impl Offset {
    const CONTROL: Self = Self { seconds: 0.0, error: 0.0 };

    fn read(readings: &Readings) -> Fact<Self> {
        let text = readings.output("clock")?.trim();
        let window = readings.clock_window.ok_or_else(|| Missing::because("the clock's answer was not timed"))?;
        // A `date` that lacks %N gives whole seconds.
        let exact = text.parse::<f64>().ok().filter(|_| !text.ends_with('.')).map(|clock| (clock, 0.0));
        let whole = || Some((text.split('.').next()?.parse::<f64>().ok()? + 0.5, 0.5));
        let clock = exact.or_else(whole).filter(|(clock, _)| clock.is_finite());
        let (clock, rounding) = clock.ok_or_else(|| Missing::garbled("the clock", text))?;
        let error = (window.answered - window.asked).abs() / 2.0 + rounding;
        Ok(Self { seconds: clock - window.asked.midpoint(window.answered), error })
    }

    /// How far apart the two clocks are at least.
    fn sure_gap(self, other: Self) -> f64 {
        (self.seconds - other.seconds).abs() - self.error - other.error
    }

    fn compared_to(self, other: Self) -> String {
        let gap = self.seconds - other.seconds;
        format!("{} {}", span(gap.abs()), if gap < 0.0 { "behind" } else { "ahead of" })
    }
}

fn span(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.0} h", seconds / 3600.0),
        ..63_115_200.0 => format!("{:.0} days", seconds / 86_400.0),
        _ => format!("{:.1} years", seconds / 31_557_600.0),
    }
}

struct Median {
    offset: Offset,
    clocks: usize,
}

fn median(fleet: &Fleet) -> Option<Median> {
    let members = fleet.nodes().filter(|node| node.plan.has_any(role::MEMBERS));
    let mut offsets: Vec<Offset> = members.filter_map(|node| Offset::read(node.readings).ok()).collect();
    offsets.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    // The mean of two middle clocks would be a time that no node has, and put both in the wrong.
    let middle = offsets.get(offsets.len().checked_sub(1)? / 2..=offsets.len() / 2)?;
    let offset = *middle.iter().min_by(|a, b| a.seconds.abs().total_cmp(&b.seconds.abs()))?;
    Some(Median { offset, clocks: offsets.len() })
}

fn judge(node: &Node) -> Fact<Verdict> {
    let own = Offset::read(node.readings)?;
    let median = node.fleet.once(|| median(node.fleet));
    let Some(Median { offset: fleet, clocks }) = *median else { return Err(Missing::because("no clock was read")) };
    let apart = format!("the clock is {} the fleet's median", own.compared_to(fleet));
    let fleet_is_off = fleet.sure_gap(Offset::CONTROL) > BREAKS_S;
    let verdict = if own.sure_gap(fleet) > BREAKS_S && fleet_is_off && own.sure_gap(Offset::CONTROL) <= BREAKS_S {
        let remedy = format!("# The other nodes are probably the wrong ones; correct those.\n{REMEDY}");
        Verdict::fail(format!("{apart}, but agrees with the control machine"), remedy)
    } else if own.sure_gap(fleet) > BREAKS_S {
        Verdict::fail(apart, REMEDY)
    } else if own.sure_gap(fleet) > NOTICED_S {
        Verdict::risk(apart, REMEDY)
    } else if fleet_is_off {
        let whose = if clocks == 1 { "the clock is" } else { "the fleet's clocks are" };
        let remedy = format!("# Find out which side is right; it may be the control machine that is wrong.\n{REMEDY}");
        Verdict::risk(format!("{whose} {} the control machine", fleet.compared_to(Offset::CONTROL)), remedy)
    } else if (own.seconds - fleet.seconds).abs() + own.error + fleet.error > BREAKS_S {
        Verdict::unverified("the answers took too long to compare the clocks closely")
    } else {
        Verdict::pass(if clocks == 1 { "agrees with the control machine" } else { "agrees with the fleet" })
    };
    Ok(verdict.evidence([format!(
        "against the control machine: this node {:+.2} s (± {:.2} s), the median of {} {:+.2} s",
        own.seconds,
        own.error,
        counted(clocks, "node"),
        fleet.seconds
    )]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::ClockWindow;
    use crate::model::Status;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;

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

    #[test]
    fn whole_seconds_will_do_and_nonsense_will_not() {
        assert_eq!(Offset::read(&clock("1700000000.%N", 0.0)).unwrap().error, 0.5);
        assert!(Offset::read(&clock("NaN", 0.0)).is_err());
    }
}
