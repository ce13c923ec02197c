//! The part of `control.tools` that holds this machine's Ansible against what the installer's playbook demands.

use crate::control::tools::{ansible_python, ansible_version, has_module};
use crate::facts::Readings;
use crate::model::{Fact, Finding, Findings, causes, msg};
use crate::plan::tasks::AnsibleNeeds;
use crate::util::shell::quote;

causes!(AnsibleVersionRefused, AnsibleModuleMissing, AnsibleModuleUntried);

pub fn judge(needs: &AnsibleNeeds, readings: &Readings) -> Fact<Findings> {
    let (version, range) = (ansible_version(readings)?, needs.range());
    if !needs.accepts(version) {
        let message =
            msg!("this machine has Ansible {version}, and the installer demands ansible-core{range}", version, range);
        let remedy = msg!(
            "# On this machine, in a virtual environment of Python {python} or later:\npip install {package}",
            python = needs.control_python().unwrap_or("3"),
            package = quote(&format!("ansible-core{range}"))
        );
        return Ok(Finding::fail(Cause::AnsibleVersionRefused, message, remedy).evidence([&needs.place]).into());
    }
    let judge = |module: &String| {
        let Some(python) = ansible_python(readings) else {
            let message = msg!("this Ansible does not name its Python, so {module} was not looked for", module);
            return Ok(Some(Finding::unverified(Cause::AnsibleModuleUntried, message).about(module)));
        };
        let message = msg!("the installer needs {module}, which Ansible's Python lacks", module);
        let remedy = msg!(
            "# On this machine:\n{python} -m pip install {module}",
            python = quote(python),
            module = quote(module)
        );
        let failure = Finding::fail(Cause::AnsibleModuleMissing, message, remedy).about(module);
        Fact::Ok((!has_module(readings, module)?).then_some(failure))
    };
    Ok(needs.modules.iter().map(judge).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Code;

    fn codes(banner: &str, import: (i32, &str)) -> Fact<Vec<Code>> {
        let needs = AnsibleNeeds {
            from: "2.16.4".into(),
            below: Some("2.17.0".into()),
            modules: vec!["netaddr".into()],
            ..AnsibleNeeds::default()
        };
        let readings = Readings::as_root().with("ansible-version", 0, banner);
        let found = judge(&needs, &readings.with("python-module:netaddr", import.0, import.1))?;
        Ok(found.into_iter().filter_map(|finding| finding.code).collect())
    }

    #[test]
    fn ansible_must_be_in_the_range_and_have_its_modules() {
        let banner =
            |core| format!("ansible-playbook [core {core}]\n  python version = 3.11.2 (main) [GCC] (/v/python)\n");
        let sound = (0, "");
        assert_eq!(codes(&banner("2.16.14"), sound).unwrap(), []);
        for refused in [banner("2.16.3"), banner("2.17.0"), "ansible-playbook 2.9.27".into()] {
            assert_eq!(codes(&refused, sound).unwrap(), [Cause::AnsibleVersionRefused.into()]);
        }
        let absent = (1, "ModuleNotFoundError: No module named 'netaddr'");
        assert_eq!(codes(&banner("2.16.4"), absent).unwrap(), [Cause::AnsibleModuleMissing.into()]);
        assert_eq!(codes(&banner("2.16.4"), (139, "")).unwrap(), [Code::FACT_MISSING]);
        assert_eq!(codes("ansible [core 2.16.4]", sound).unwrap(), [Cause::AnsibleModuleUntried.into()]);
        assert!(codes("", sound).is_err());
    }

    #[test]
    fn a_python_with_a_space_in_its_path_stays_one_word() {
        let needs = AnsibleNeeds { from: "2.16.4".into(), modules: vec!["netaddr".into()], ..AnsibleNeeds::default() };
        let banner = "ansible-playbook [core 2.16.4]\n  python version = 3.11.2 (main) [GCC] (/my env/python)\n";
        let readings = Readings::as_root().with("ansible-version", 0, banner);
        let found = judge(&needs, &readings.with("python-module:netaddr", 1, "No module named 'netaddr'")).unwrap();
        let remedy = found[0].remedy.as_ref().unwrap().english();
        assert!(remedy.ends_with("'/my env/python' -m pip install netaddr"), "{remedy}");
    }
}
