use super::*;
use crate::model::{Code, Finding, msg};
use crate::report::testing::{Sample, blocked, fail, found, pass};
use crate::results::CheckResult;

const NARROW: Screen = Screen { colour: false, width: Some(60) };

fn report(sample: &Sample, findings: Vec<(usize, CheckResult)>, screen: Screen) -> String {
    let mut out = Vec::new();
    write(&sample.results(findings), &[], screen, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn a_report_has_each_cause_once_and_says_what_is_unverified() {
    let swap = |device: &str| found("swap.active", fail("swap-fault", "swap is on", "swapoff -a").evidence([device]));
    let findings = vec![
        (0, found("ssh.connect", fail("ssh-fault", "ssh to 10.0.0.1:22 was refused", "# Start sshd"))),
        (0, blocked("swap.active", "ssh.connect")),
        (1, found("lb.backends", Finding::unverified(Code("clients-pinned"), msg!("clients are pinned")))),
        (1, swap("/dev/sda2")),
        (2, swap("/swapfile")),
        (3, found("swap.active", pass("no swap is on"))),
    ];
    let expected = "\
NOT READY: 2 failures, 1 warning; 3 of 4 nodes not ready

FAIL ssh.connect on n1  [1]
  ssh to 10.0.0.1:22 was refused
  It blocks 1 check: swap.active.
  Fix:
    # Start sshd

FAIL swap.active on n2, n3  [2]
  swap is on
  On n2, for example:
  | /dev/sda2
  Fix:
    swapoff -a

WARN lb.backends on n2 (unverified)  [3]
  clients are pinned

Causes, in the order in which to fix them:
 1  FAIL  n1      ssh to 10.0.0.1:22 was refused
 2  FAIL  n2, n3  swap is on
 3  WARN  n2      clients are pinned

      ssh     swap     lb      others
  n1  FAIL 1  blocked  -       -
  n2  -       FAIL 2   warn 3  -
  n3  -       FAIL 2   -       -
  n4  -       ok       -       -

NOT READY: 2 failures, 1 warning; 3 of 4 nodes not ready
Ran 3 checks on 4 nodes in 0.0 s, profile kubernetes; 1 result passed.
Unverified: lb.backends on n2.
Unverified until a failure is fixed: swap.active on n1.
Not checked: the installer's own release, with all that it downloads (--installer-dir DIR); the offline bundle (--bundle PATH).
";
    assert_eq!(report(&Sample::of(4), findings, Screen::default()), expected);
}

#[test]
fn a_remedy_copied_from_a_narrow_screen_does_the_same() {
    let long = "word ".repeat(30);
    let remedies = [
        format!("# {long}\necho {long}"),
        "cat <<'END'\n# kept\n  as it is\nEND".to_owned(),
        "echo 'two\nlines'".to_owned(),
        "echo one\\\nword".to_owned(),
    ];
    let run = |script: &str| std::process::Command::new("sh").args(["-ec", script]).output().unwrap();
    for remedy in remedies {
        let shown = report(&Sample::of(1), vec![(0, found("a.a", fail("a-fault", &long, &remedy)))], NARROW);
        let (above, below) = shown.split_once("Fix:\n").unwrap();
        assert_eq!(run(below.split_once("\n\n").unwrap().0), run(&remedy), "{shown}");
        assert!(above.lines().all(|line| line.len() <= 60), "{shown}");
    }
}

#[test]
fn two_hundred_nodes_with_remedies_of_their_own_fit_a_screen() {
    let unresolved = |index: usize| {
        let name = format!("n{}", index + 1);
        (index, found("host.resolves", fail("a-fault", &format!("{name} does not resolve"), &format!("add {name}"))))
    };
    let shown = report(&Sample::of(200), (0..200).map(unresolved).collect(), NARROW);
    assert!(
        shown.contains("on 200 nodes: n1..n200  [1]\n  <node> does not resolve\n  Fix for n1:\n    add n1\n"),
        "{shown}"
    );
    assert!(shown.contains("differs for the other 199") && shown.lines().count() <= 24, "{shown}");
}
