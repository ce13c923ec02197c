//! Security software that decides which programs may run: fapolicyd, and vendors' agents.

use crate::facts::system::os::assignment;
use crate::facts::system::processes;
use crate::facts::{Call, Probe, ProbeContext, Readings};
use crate::model::Fact;

pub static PROBE: Probe = Probe::new("agents", "", calls);

const CONFIG: &str = "/etc/fapolicyd/fapolicyd.conf";
/// The daemon reads the first that exists. The second is made from `rules.d` at each start.
const RULES: [&str; 2] = ["/etc/fapolicyd/fapolicyd.rules", "/etc/fapolicyd/compiled.rules"];
/// Whole process names, as the kernel shortens them.
const VENDORS: [(&str, &str); 6] = [
    ("wdavdaemon", "Microsoft Defender"),
    ("ds_agent", "Trend Micro Deep Security"),
    ("cbdaemon", "Carbon Black"),
    ("mfetpd", "Trellix"),
    ("xagt", "FireEye"),
    ("falcon-sensor", "CrowdStrike Falcon"),
];

fn calls(context: &ProbeContext) -> Vec<Call> {
    let daemon = processes::named(context.readings, &["fapolicyd"]).unwrap_or_default().pop();
    let read = |pid| [Call::new("file").arg(CONFIG).args(RULES), Call::new("command_line").arg(pid)];
    daemon.into_iter().flat_map(|daemon| read(daemon.pid)).collect()
}

/// The products whose agents run.
pub fn vendors(readings: &Readings) -> Fact<Vec<&'static str>> {
    let all = processes::all(readings)?;
    let running = VENDORS.into_iter().filter(|(name, _)| all.iter().any(|process| process.name == *name));
    Ok(running.map(|(_, product)| product).collect())
}

/// The rules of a fapolicyd that keeps some programs from running.
pub struct Fapolicyd<'a> {
    /// The paths that rules allow to be run before the first general denial.
    pub allowed: Vec<&'a str>,
    /// That denial.
    pub denial: &'a str,
}

impl<'a> Fapolicyd<'a> {
    pub fn read(readings: &'a Readings) -> Fact<Option<Self>> {
        let Some(daemon) = processes::named(readings, &["fapolicyd"])?.pop() else { return Ok(None) };
        let config = readings.required_file(CONFIG)?.replace([' ', '\t'], "");
        if assignment(&config, "permissive") == Some("1")
            || processes::command_line(readings, daemon.pid)?.contains(&"--permissive")
        {
            return Ok(None);
        }
        let rules = match readings.file(RULES[0])? {
            Some(rules) => rules,
            None => readings.required_file(RULES[1])?,
        };
        Ok(Self::from_rules(rules))
    }

    /// A rule is `DECISION PERMISSION SUBJECT : OBJECT`, and the first that matches decides.
    fn from_rules(rules: &'a str) -> Option<Self> {
        let mut allowed = Vec::new();
        for rule in rules.lines().map(str::trim) {
            let Some((head, object)) = rule.split_once(" : ") else { continue };
            let head: Vec<&str> = head.split_whitespace().collect();
            let [decision, "perm=any" | "perm=execute", ref subject @ ..] = head[..] else { continue };
            let is_general = matches!(subject, ["all" | "uid=0"]) && matches!(object.trim(), "all" | "trust=0");
            if decision.starts_with("deny") && is_general {
                return Some(Self { allowed, denial: rule });
            } else if decision.starts_with("allow") && is_general {
                return None;
            } else if decision.starts_with("allow") {
                let lists =
                    object.split_whitespace().filter_map(|it| it.strip_prefix("dir=").or(it.strip_prefix("path=")));
                allowed.extend(lists.flat_map(|list| list.split(',')));
            }
        }
        None
    }
}
