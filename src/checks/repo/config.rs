use super::common::{no_manager, setup};
use super::hindered;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::Readings;
use crate::facts::packages::apt::sources::{self, Source, Sources};
use crate::facts::packages::manager::{self, Manager};
use crate::facts::packages::yum::config::{self, Config, Fault, Problem, USUAL_FOLDER};
use crate::facts::packages::{LOCAL, repositories_named};
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::supply::PackageSetup;
use crate::util::shell::quote;

causes!(
    PackageManagerMissing,
    NoRepositoryEnabled,
    YumConfMissing,
    YumIncludeUnread,
    RepositoryFileMalformed,
    RepositoryFileMisencoded,
    RepositoryFileIgnored,
    RepositoryOptionInvalid,
    RepositoryIdInvalid,
    RepositoryDefinedTwice,
    RepositoryWithoutAddress,
);

pub const CHECK: Check = Check {
    id: Id::RepoConfig,
    title: "The package manager accepts its repository files",
    doc: "\
## What it checks
Reads the main configuration and the repository files as the node's yum 3, dnf 4, dnf 5 or apt does. Fails when no
repository is enabled, when an enabled one has no address, or when the manager stops at a file: a syntax error for
yum 3, dnf 5 and apt, a name in GBK for dnf 4. Warns of what the manager passes over: a file that dnf 4 cannot parse,
an id that is invalid or used twice, or a value such as `enabled=0 # old`, which leaves the repository on.
It also fails on a cache that cannot be written, and on a hook of apt's whose program is gone. No hook is run.

## Why it matters
The installer's first package task fails on every such node. A file that is passed over shows only later, as a package
that cannot be found.

## How to fix
Correct the line that is named. If no repository is enabled, add one that points at the site's mirror.",
    needs: &[Need::Fact(&LOCAL)],
    causes: &[hindered::Cause::CODES, Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    match Manager::read(node.readings)? {
        Some(Manager::Apt) => judge_apt(node.readings, setup(node, Manager::Apt)),
        Some(manager) => judge_yum(node.readings, manager, setup(node, manager)),
        None if manager::is_expected(node.readings)? => {
            let remedy = msg!("# Install the distribution's package manager again, with rpm or dpkg.");
            Ok(Finding::fail(Cause::PackageManagerMissing, no_manager(), remedy).into())
        }
        None => Ok(Finding::not_applicable(no_manager()).into()),
    }
}

fn judge_yum(readings: &Readings, manager: Manager, setup: &PackageSetup) -> Fact<Findings> {
    let config = Config::planned(readings, manager, setup, false)?;
    let is_fatal = config.problems.iter().any(|problem| problem.is_fatal);
    let has_none = config.repositories.is_empty() && !config.has_includes && !is_fatal;
    let graded = |problem| match failure(problem, manager) {
        // What was passed over is then most likely the repository that is missed.
        found if has_none => Finding { message: msg!("no repository is enabled: {why}", why = found.message), ..found },
        found => found.fails_only_if(problem.is_fatal),
    };
    let mut found: Findings = config.problems.iter().map(graded).collect();
    if config.has_includes {
        found.add(Finding::unverified(Cause::YumIncludeUnread, msg!("the text that include= brings in is not read")));
    } else if has_none && found.is_empty() {
        found.add(none_enabled(readings, &config));
    }
    found.add(hindered::judge(readings));
    let repositories = repositories_named(config.repositories.iter().map(|repository| &repository.id));
    Ok(found.or_pass(msg!("{manager} uses the {repositories}", manager, repositories)))
}

fn failure(Problem { is_fatal, file, fault }: &Problem, manager: Manager) -> Finding {
    let invalid_option = |line: &usize, why| {
        let message = match manager {
            Manager::Yum => msg!("yum ignores the section at {file}, line {line}: {why}", file, line, why),
            _ => msg!("{manager} ignores the line at {file}, line {line}: {why}", manager, file, line, why),
        };
        let remedy = msg!("# Correct line {line} of {file}. A comment needs a line of its own.", line, file);
        Finding::fail(Cause::RepositoryOptionInvalid, message, remedy).about(format!("{file}:{line}"))
    };
    match fault {
        Fault::NoMainFile => {
            let remedy = msg!("# Copy {file} from a node of the same release.", file);
            Finding::fail(Cause::YumConfMissing, msg!("{file} does not exist", file), remedy)
        }
        Fault::Syntax { line, why } => {
            let message = match is_fatal {
                true => msg!("{manager} refuses {file}, line {line}: {why}", manager, file, line, why),
                false => msg!("{manager} skips {file}, line {line}: {why}", manager, file, line, why),
            };
            let remedy = msg!("# Correct line {line} of {file}, and save it as plain UTF-8.", line, file);
            Finding::fail(Cause::RepositoryFileMalformed, message, remedy).about(format!("{file}:{line}"))
        }
        Fault::NotUtf8 { line, key } => {
            let message = msg!("dnf crashes on {file}, line {line}: the value of {key} is not UTF-8", file, line, key);
            let remedy = format!(
                "iconv -f UTF-8 -t UTF-8 {0} >/dev/null 2>&1 || {{ iconv -f GB18030 -t UTF-8 -o {0}.new {0} && mv -f {0}.new {0}; }}",
                quote(file)
            );
            Finding::fail(Cause::RepositoryFileMisencoded, message, remedy).about(file)
        }
        Fault::NotBoolean { line, key } => invalid_option(line, msg!("{key} is neither 0 nor 1", key)),
        Fault::NotUrl { line, key } => invalid_option(line, msg!("{key} is not a URL", key)),
        Fault::InvalidId { id } => {
            let message = match is_fatal {
                true => msg!("{manager} refuses [{id}] in {file}: that is no valid id", manager, id, file),
                false => msg!("{manager} skips [{id}] in {file}: that is no valid id", manager, id, file),
            };
            let remedy = msg!("# In {file}, name the section with letters, digits and - _ . : only.", file);
            Finding::fail(Cause::RepositoryIdInvalid, message, remedy).about(id)
        }
        Fault::DuplicateId { id, first_file: first } => {
            let message = msg!(
                "repository {id} is defined in {first} and again in {file}, which {manager} ignores",
                id,
                first,
                file,
                manager
            );
            let remedy = msg!("# Remove or rename [{id}] in one of the two files.", id);
            Finding::fail(Cause::RepositoryDefinedTwice, message, remedy).about(id)
        }
        Fault::NoAddress(repository) => {
            let (id, disable) = (&repository.id, repository.command_to_disable());
            let message = msg!("repository {id} in {file} has no baseurl, mirrorlist or metalink", id, file);
            let remedy = msg!("# Give it a baseurl on a line that is not indented, or disable it:\n{disable}", disable);
            Finding::fail(Cause::RepositoryWithoutAddress, message, remedy).about(id)
        }
    }
}

fn none_enabled(readings: &Readings, config: &Config) -> Fact<Finding> {
    let usual = config.folders.iter().find(|folder| *folder == USUAL_FOLDER);
    let folder = usual.or(config.folders.first()).map_or(USUAL_FOLDER, String::as_str);
    let why = match config.disabled.len() {
        0 if folder == USUAL_FOLDER && !config::has_usual_folder(readings)? => msg!("{folder} does not exist", folder),
        0 => msg!("{folder} has no usable .repo file", folder),
        _ => msg!("enabled=0 is set for the {repositories}", repositories = repositories_named(&config.disabled)),
    };
    let remedy = msg!(
        "mkdir -p {folder}\n\
         # Then, with the address of the site's mirror:\n\
         #   printf '[site]\\nname=site\\nbaseurl=http://MIRROR/PATH\\n' >{folder}/site.repo",
        folder = quote(folder)
    );
    Ok(Finding::fail(Cause::NoRepositoryEnabled, msg!("no repository is enabled: {why}", why), remedy))
}

fn judge_apt(readings: &Readings, setup: &PackageSetup) -> Fact<Findings> {
    let Sources { sources, refusals, ignored_files } = sources::read(readings, setup)?;
    let mut names: Vec<String> = sources.iter().filter(|source| source.has_binaries).map(Source::name).collect();
    names.dedup();
    let mut found = Findings::from(hindered::judge(readings));
    if let Some(refusal) = refusals.first() {
        let message = msg!("apt refuses its configuration: {refusal}", refusal);
        let remedy = msg!(
            "# Correct the entry, and save the file as plain UTF-8. This shows whether apt accepts it:\n\
             apt-get indextargets --no-release-info >/dev/null"
        );
        found.add(Finding::fail(Cause::RepositoryFileMalformed, message, remedy).about(refusal));
    } else if names.is_empty() {
        let message = msg!("no repository is enabled in /etc/apt/sources.list or sources.list.d");
        let remedy = msg!(
            "# With the address of the site's mirror:\n\
             #   echo 'deb http://MIRROR/PATH SUITE main' >/etc/apt/sources.list.d/site.list"
        );
        found.add(Finding::fail(Cause::NoRepositoryEnabled, message, remedy).about(Manager::Apt));
    }
    for path in ignored_files {
        let message = msg!("apt ignores {path} because of its name", path);
        let remedy = msg!("# Name it with letters, digits and - _ . only.");
        found.add(Finding::risk(Cause::RepositoryFileIgnored, message, remedy).about(path));
    }
    Ok(found.or_pass(msg!("apt uses the {repositories}", repositories = repositories_named(&names))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::packages::samples::{GOOD, apt_node, yum_node};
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
    fn an_apt_that_did_not_run_has_accepted_nothing() {
        expect(judge(&CHECK, json!({}), apt_node()), Pass, "http://mirror stable");
        assert!(judge(&CHECK, json!({}), apt_node().with("repo:apt-syntax", 127, "apt-get: not found")).is_err());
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
