use super::repositories_named;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::yum::config::Config;
use crate::facts::packages::{apt, manager};
use crate::model::{Fact, Id};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::RepoConfig,
    title: "The package manager accepts its repository files",
    doc: "\
## What it checks
Reads the main configuration and the repository files as the node's yum 3, dnf 4, dnf 5 or apt does. Fails when no
repository is enabled, when an enabled one has no address, or when the manager stops at a file: a syntax error for
yum 3, dnf 5 and apt, a name in GBK for dnf 4. Warns of what the manager passes over: a file that dnf 4 cannot parse,
an id that is invalid or used twice, or a value such as `enabled=0 # old`, which leaves the repository on.

## Why it matters
The installer's first package task fails on every such node. A file that is passed over shows only later, as a package
that cannot be found.

## How to fix
Correct the line that is named. If no repository is enabled, add one that points at the site's mirror.",
    needs: &[Need::Fact(&crate::facts::packages::LOCAL)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    match Manager::read(node.readings)? {
        Some(Manager::Apt) => judge_apt(node.readings),
        Some(manager) => judge_yum(node.readings, manager),
        None if manager::is_expected(node.readings)? => {
            Ok(Verdict::fail(manager::ABSENT, "# Install the distribution's package manager again, with rpm or dpkg."))
        }
        None => Ok(Verdict::not_applicable(manager::ABSENT)),
    }
}

fn judge_yum(readings: &Readings, manager: Manager) -> Fact<Verdict> {
    let config = Config::read(readings, manager)?;
    let mut verdicts: Vec<Verdict> = (config.problems.iter())
        .map(|problem| {
            (if problem.is_fatal { Verdict::fail } else { Verdict::risk })(&problem.message, &problem.remedy)
        })
        .collect();
    let enabled = config.repositories.iter().map(|repository| repository.id.as_str());
    if config.has_includes {
        verdicts.push(Verdict::unverified("the text that include= brings in is not read"));
    } else if config.repositories.is_empty() && !config.problems.iter().any(|problem| problem.is_fatal) {
        verdicts = match config.problems.is_empty() {
            true => vec![none_enabled(readings, &config)?],
            // What was passed over is then most likely the repository that is missed.
            false => (config.problems.iter())
                .map(|problem| Verdict::fail(format!("no repository is enabled: {}", problem.message), &problem.remedy))
                .collect(),
        };
    }
    Ok(Verdict::combine(verdicts)
        .unwrap_or_else(|| Verdict::pass(format!("{manager} uses the {}", repositories_named(enabled)))))
}

fn none_enabled(readings: &Readings, config: &Config) -> Fact<Verdict> {
    const USUAL: &str = "/etc/yum.repos.d";
    let folder =
        config.folders.iter().find(|folder| *folder == USUAL).or(config.folders.first()).map_or(USUAL, String::as_str);
    let why = match config.disabled.len() {
        0 if folder == USUAL && !readings.exists(USUAL)? => format!("{USUAL} does not exist"),
        0 => format!("{folder} has no usable .repo file"),
        _ => format!("enabled=0 is set for the {}", repositories_named(config.disabled.iter().map(String::as_str))),
    };
    let folder = crate::util::shell::quote(folder);
    let remedy = format!(
        "mkdir -p {folder}\n\
         # Then, with the address of the site's mirror:\n\
         #   printf '[site]\\nname=site\\nbaseurl=http://MIRROR/PATH\\n' >{folder}/site.repo"
    );
    Ok(Verdict::fail(format!("no repository is enabled: {why}"), remedy))
}

fn judge_apt(readings: &Readings) -> Fact<Verdict> {
    let apt::sources::Sources { sources, refusals, overlooked } = apt::sources::read(readings)?;
    let mut names: Vec<String> =
        sources.iter().filter(|source| source.has_binaries).map(|source| source.name()).collect();
    names.dedup();
    let mut verdicts = Vec::new();
    if let Some(refusal) = refusals.first() {
        let remedy = "# Correct the entry, and save the file as plain UTF-8. This shows whether apt accepts it:\n\
                      apt-get indextargets --no-release-info >/dev/null";
        verdicts.push(Verdict::fail(format!("apt refuses its configuration: {refusal}"), remedy));
    } else if names.is_empty() {
        let remedy = "# With the address of the site's mirror:\n\
                      #   echo 'deb http://MIRROR/PATH SUITE main' >/etc/apt/sources.list.d/site.list";
        verdicts.push(Verdict::fail("no repository is enabled in /etc/apt/sources.list or sources.list.d", remedy));
    }
    verdicts.extend(overlooked.iter().map(|path| {
        Verdict::risk(
            format!("apt ignores {path} because of its name"),
            "# Name it with letters, digits and - _ . only.",
        )
    }));
    let in_use = || Verdict::pass(format!("apt uses the {}", repositories_named(names.iter().map(String::as_str))));
    Ok(Verdict::combine(verdicts).unwrap_or_else(in_use))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::packages::samples::{GOOD, yum_node};
    use crate::model::Status::{Fail, Pass, Warn};

    #[test]
    fn each_manager_stops_at_different_faults() {
        for (text, words, statuses) in [
            ("[b]\njunk\n", "line 2", [Fail, Warn, Fail]),
            ("[b c]\nbaseurl=http://m/\n", "[b c]", [Warn, Warn, Fail]),
            ("[b]\nname=\u{FFFD}\nbaseurl=http://m/\n", "", [Pass, Fail, Pass]),
            ("\u{FEFF}[b]\nbaseurl=http://m/\n", "", [Fail, Pass, Pass]),
            ("[b]\nbaseurl=/mnt\n", "", [Warn, Pass, Pass]),
            ("[b]\nbaseurl=http://m/\nenabled=0 # old\n", "line 3", [Warn; 3]),
            ("[b]\nname=b\n", "no baseurl", [Fail; 3]),
            ("[b]\nname=b\nenabled=0\n", "repository a", [Pass; 3]),
            (GOOD, "again in", [Warn; 3]),
        ] {
            for (manager, status) in ["yum", "dnf", "dnf5"].into_iter().zip(statuses) {
                expect(judge(&CHECK, json!({}), yum_node(manager, "", &[GOOD, text])), status, words);
            }
        }
    }

    #[test]
    fn only_dnf_lets_main_make_a_repository_optional() {
        let node = |manager| yum_node(manager, "skip_if_unavailable=1", &[GOOD, "[b]\nname=b\n"]);
        expect(judge(&CHECK, json!({}), node("dnf")), Warn, "no baseurl");
        expect(judge(&CHECK, json!({}), node("yum")), Fail, "no baseurl");
    }

    #[test]
    fn an_override_of_dnf_5_can_disable_everything() {
        let overrides = [("/etc/dnf/repos.override.d/99.repo", "[*]\nenabled=0\n")];
        let node = yum_node("dnf5", "", &[GOOD]).with_files("/etc/dnf/repos.override.d/*.repo", &overrides);
        expect(judge(&CHECK, json!({}), node), Fail, "enabled=0 is set for the repository a");
    }
}
