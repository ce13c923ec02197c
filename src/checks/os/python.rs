use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::os;
use crate::facts::system::os::{Distribution, Family};
use crate::facts::{Call, Probe, ProbeContext, Reading, Readings};
use crate::model::{Fact, Fix, Id};
use crate::plan::{Settings, setting};
use crate::util::version::is_older;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::OsPython,
    title: "Ansible finds a Python that it can use",
    doc: "\
## What it checks
Runs the interpreter that `ansible_python_interpreter` names, or else the one that Ansible would discover, RHEL 8's
`platform-python` included. Fails when there is none, when it does not start, or when it is older than the profile's
minimum. Warns when only the installer's older releases work with it.

## Why it matters
Every Ansible module runs on the node's Python. Without a fitting one the first task fails, with \"No such file or
directory\" or a `SyntaxError`.

## How to fix
Install Python 3, or correct `ansible_python_interpreter`.",
    needs: &[Need::Fact(&PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

static PROBE: Probe = Probe::new("python", include_str!("../../../checks/probes/python.sh"), calls);

const VERSION: &str = "python-version";

fn named(settings: &Settings) -> Option<String> {
    // It is often a template over what only a running Ansible knows, such as ansible_playbook_python.
    settings.get(setting::PYTHON).ok().flatten().filter(|interpreter| !interpreter.starts_with("auto"))
}

fn interpreter(settings: &Settings, readings: &Readings) -> Fact<Option<String>> {
    named(settings).map_or_else(|| Ok(os::python(readings)?.map(String::from)), |named| Ok(Some(named)))
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let ask = |command: String| Call::run(5, VERSION, "python_version").args(command.split_whitespace());
    interpreter(&context.node.settings, context.readings).into_iter().flatten().map(ask).collect()
}

fn judge(node: &Node) -> Fact<Verdict> {
    let family = Distribution::read(node.readings).map_or(Family::Other, |system| system.family());
    let install = family.command("install", "python3");
    let Some(interpreter) = interpreter(node.settings, node.readings)? else {
        return Ok(
            Verdict::fail("no Python is installed", install).fixes([Fix::InstallPackage { name: "python3".into() }])
        );
    };
    let answer = node.readings.command(VERSION)?;
    let version = answer.text.lines().find_map(|line| line.strip_prefix("Python ")).filter(|_| answer.code == 0);
    let Some(version) = version.map(str::trim) else {
        let remedy = match os::python(node.readings)?.filter(|other| *other != interpreter) {
            Some(other) => format!("# Set ansible_python_interpreter to {other}, or remove it from the inventory."),
            None => install,
        };
        let message = match answer.code {
            Reading::NO_PROGRAM if named(node.settings).is_some() => {
                format!("ansible_python_interpreter is {interpreter}, which is not there")
            }
            _ => format!("{interpreter} does not start"),
        };
        return Ok(Verdict::fail(message, remedy).evidence([answer.last_line()]));
    };
    let needs = &node.fleet.plan.profile.requirements;
    let above = |bound: &Option<String>| bound.clone().filter(|bound| is_older(version, bound));
    let remedy = |bound| format!("# Install Python {bound} or later, and name it in ansible_python_interpreter.");
    let found = format!("{interpreter} is Python {version}");
    Ok(match (above(&needs.min_python), above(&needs.advised_python)) {
        (Some(bound), _) => Verdict::fail(format!("{found}, older than {bound}"), remedy(bound)),
        (_, Some(bound)) => {
            Verdict::risk(format!("{found}; the installer's current releases need {bound}"), remedy(bound))
        }
        _ => Verdict::pass(found),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge};
    use crate::model::Status::{Fail, Pass};

    fn python(path: &str, code: i32, answer: &str) -> Readings {
        Readings::as_root().with("python", 0, path).with(VERSION, code, answer)
    }

    #[test]
    fn the_interpreter_must_exist_and_be_new_enough() {
        let auto = json!({"python": "auto_silent"});
        expect(judge(&CHECK, auto, python("/usr/bin/python2", 0, "Python 2.7.5\n")), Pass, "python2 is Python 2.7.5");
        expect(judge(&CHECK, json!({}), python("/usr/bin/python", 0, "Python 2.6.6\n")), Fail, "older than 2.7");
        expect(judge(&CHECK, json!({}), python("", 0, "")), Fail, "no Python");
        let named = judge(&CHECK, json!({"python": "/usr/bin/python3"}), python("/usr/bin/python2", 127, "no"));
        assert!(expect(named, Fail, "which is not there").remedy.unwrap().contains("to /usr/bin/python2"));
    }
}
