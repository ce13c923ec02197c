use super::*;
use crate::model::Protocol;
use crate::rehearsal::record::{Listener, Outcome, Path};
use crate::report::testing::{Sample, fail, found, pass};
use crate::results::CheckResult;

fn page(sample: &Sample, findings: Vec<(usize, CheckResult)>) -> String {
    let mut out = Vec::new();
    write(&sample.results(findings), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// The words of one table, without its markup.
fn table(page: &str, id: &str) -> String {
    let table = page.split_once(&format!("id=\"{id}\"")).unwrap().1.split_once("</table>").unwrap().0;
    let rows = regex::Regex::new("<[^>]*>").unwrap().replace_all(table.split_once("<tbody>").unwrap().1, " ");
    rows.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn five_hundred_nodes_take_a_few_rows_and_the_blocked_paths_are_requested() {
    let mut sample = Sample::of(500);
    let dial = |from| {
        let outcome = if (10..20).contains(&from) { Outcome::TimedOut } else { Outcome::Answered };
        Path { from, to: 0, port: 6443, protocol: Protocol::Tcp, listener: Listener::StandIn, outcome }
    };
    sample.0.rehearsal.paths = (1..500).map(dial).collect();
    let verdict = |index| if (10..20).contains(&index) { fail("cut-fault", "cut off", "open") } else { pass("well") };
    let page = page(&sample, (0..500).map(|index| (index, found("port.reachable", verdict(index)))).collect());
    assert_eq!(
        table(&page, "nodes"),
        "10 nodes: n11..n20 worker ✕ 1 489 nodes: n2..n10 and 480 more worker ✓ n1 control-plane, etcd ✓"
    );
    assert_eq!(table(&page, "blocked"), "10.0.0.11..10.0.0.20 n11..n20 10.0.0.1 n1 6443 tcp API server closed");
    let needed = table(&page, "needed");
    assert!(needed.contains("control-plane, worker control-plane 6443 tcp API server unverified"), "{needed}");
    assert!(needed.contains("10250 tcp kubelet unverified") && !needed.contains("10248"), "{needed}");
    assert!(needed.contains("control-plane control-plane, worker 10250") && !needed.contains("2380"), "{needed}");
    assert!(page.contains("10 of 499 paths broken"));
    assert_eq!((page.matches("<path class=\"broken\"").count(), page.matches("<path class=\"works\"").count()), (1, 1));
}

#[test]
fn markup_stays_text() {
    let (mut sample, markup) = (Sample::of(1), "\"'></pre><img src=x>");
    sample.0.plan.nodes[0].name = markup.into();
    sample.0.plan.nodes[0].roles.push(markup.into());
    sample.0.selection.inventories = vec![markup.into()];
    let page = page(&sample, vec![(0, found("a.a", fail("a-fault", markup, markup).evidence([markup])))]);
    assert!(!page.contains("<img") && page.matches("&lt;img src=x&gt;").count() > 6);
}

#[test]
fn the_time_of_the_run_is_in_utc() {
    assert_eq!([utc(1_772_373_900), utc(u64::MAX)], ["2026-03-01 14:05 UTC", "?"]);
}
