use crate::checks::{Check, Judge, Need, Node};
use crate::facts::python::{self, Answer};
use crate::facts::system::os;
use crate::model::{Fact, Finding, Findings, Fix, Id, Message, causes, msg};
use crate::plan::setting;
use crate::util::version::is_older;

causes!(PythonMissing, PythonInterpreterMissing, PythonInterpreterUnknown, PythonBroken, PythonTooOld, PythonOutdated);

pub const CHECK: Check = Check {
    id: Id::OsPython,
    title: "Ansible finds a Python that it can use",
    doc: "\
## What it checks
Runs the interpreter that `ansible_python_interpreter` names, or else the one that Ansible would discover, RHEL 8's
`platform-python` included. Fails when there is none, when it does not start, or when it is older than the profile's
minimum or than the installer's Ansible needs. Without the installer's folder, it warns when only the installer's older
releases work with it. It also warns when the variable is a template that only a running Ansible can render.

## Why it matters
Every Ansible module runs on the node's Python. Without a fitting one the first task fails, with \"No such file or
directory\" or a `SyntaxError`.

## How to fix
Install Python 3, or correct `ansible_python_interpreter`.",
    needs: &[Need::Fact(&python::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(interpreter(node));
    if let Err(missing) = python::named(node.settings) {
        let variable = node.fleet.plan.variable_for(setting::PYTHON);
        let message =
            msg!("{variable} cannot be rendered, so the Python that Ansible would discover was tried", variable);
        found.add(Finding::unverified(Cause::PythonInterpreterUnknown, message).evidence([missing.message]));
    }
    found
}

fn interpreter(node: &Node) -> Fact<Finding> {
    let Some(interpreter) = python::interpreter(node.settings, node.readings)? else {
        let finding = Finding::fail(Cause::PythonMissing, msg!("no Python is installed"), install(node));
        return Ok(finding.fixes([Fix::InstallPackage { name: "python3".into() }]));
    };
    let (is_absent, said) = match python::answer(node.readings)? {
        Answer::Version(version) => return Ok(age(node, &interpreter, version)),
        Answer::Failed { is_absent, said } => (is_absent, said),
    };
    let variable = node.fleet.plan.variable_for(setting::PYTHON);
    let remedy = match os::python(node.readings) {
        Ok(Some(other)) if other != interpreter => {
            msg!("# Set {variable} to {other}, or remove it from the inventory.", variable, other)
        }
        _ => install(node),
    };
    let finding = if is_absent && matches!(python::named(node.settings), Ok(Some(_))) {
        let message = msg!("{variable} is {interpreter}, which is not there", variable, interpreter);
        Finding::fail(Cause::PythonInterpreterMissing, message, remedy)
    } else {
        Finding::fail(Cause::PythonBroken, msg!("{interpreter} does not start", interpreter), remedy)
    };
    Ok(finding.about(interpreter).evidence([said]))
}

fn install(node: &Node) -> Message {
    Message::verbatim(os::install_command(node.readings, ["python3"; 3]))
}

fn age(node: &Node, interpreter: &str, version: &str) -> Finding {
    let (needs, variable) = (&node.fleet.plan.profile.requirements, node.fleet.plan.variable_for(setting::PYTHON));
    let above = |bound: &Option<String>| bound.clone().filter(|bound| is_older(version, bound));
    let remedy = |bound: &str| msg!("# Install Python {bound} or later, and name it in {variable}.", bound, variable);
    let found = msg!("{interpreter} is Python {version}", interpreter, version);
    let of_release =
        node.fleet.plan.review().and_then(|review| review.ansible.as_ref()?.node_python()).map(String::from);
    let advised = above(&needs.advised_python).filter(|_| of_release.is_none());
    match (above(&of_release).or(above(&needs.min_python)), advised) {
        (Some(bound), _) => {
            Finding::fail(Cause::PythonTooOld, msg!("{found}, older than {bound}", found, bound), remedy(&bound))
        }
        (_, Some(bound)) => {
            let message = msg!("{found}; the installer's current releases need {bound}", found, bound);
            Finding::risk(Cause::PythonOutdated, message, remedy(&bound))
        }
        _ => Finding::pass(found),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::{expect, judge, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::plan::NodePlan;

    fn python(path: &str, code: i32, answer: &str) -> Readings {
        Readings::as_root().with("python", 0, path).with("python-version", code, answer)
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

    #[test]
    fn a_version_without_numbers_is_no_evidence() {
        for answer in ["Python is managed by pyenv\n", "Python 3\n"] {
            assert!(judge(&CHECK, json!({}), python("/usr/bin/python3", 0, answer)).is_err(), "{answer}");
        }
    }

    #[test]
    fn another_python_proves_nothing_of_one_whose_name_is_unknown() {
        let mut node = NodePlan::sample("n", &["worker"], json!({}));
        node.settings.unusable.insert("python".into(), "venv is undefined".into());
        let snapshot = snapshot(vec![(node, python("/usr/bin/python3", 0, "Python 3.9.2\n"))]);
        expect(judge_in(&CHECK, &snapshot, 0), Warn, "venv is undefined");
    }
}
