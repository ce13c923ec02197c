use super::signing;
use super::with_manager;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::packages::apt::update;
use crate::facts::packages::apt::update::State;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial;
use crate::facts::packages::trial::Outcome;
use crate::facts::packages::yum::repository::boolean;
use crate::facts::packages::yum::survey::Survey;
use crate::model::{Fact, Id};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::RepoGpg,
    title: "The repositories' signing keys are at hand",
    doc: "\
## What it checks
Where `gpgcheck` is on, the key that signed each needed package must be imported into rpm, or be in a `gpgkey` file or
URL that this node can read. A wrong key and an unsigned package fail. For a repository from which no package is
needed, a readable `gpgkey` is enough. Where `repo_gpgcheck` is on, `repomd.xml.asc` must exist and `gpgkey` must hold
its key. Keys are compared by id; the signatures themselves are not verified.

With apt, each node's own apt verifies every Release file.

## Why it matters
The install stops after the download with \"Public key for ... is not installed\" or \"NO_PUBKEY\". Repository files that
are copied into an air gap often still name a key on the internet.

## How to fix
Copy the key to the node and run `rpm --import` on it. For apt, put it in `/etc/apt/trusted.gpg.d/`, or where
`signed-by` says, readable by everyone.",
    needs: &[Need::Fact(&crate::facts::packages::TRIAL)],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

fn judge(node: &Node, manager: Manager) -> Fact<Verdict> {
    let verdicts = if manager == Manager::Apt { judge_apt(node)? } else { judge_yum(node, manager)? };
    Ok(Verdict::combine(verdicts).unwrap_or_else(|| Verdict::pass("no repository that answers checks signatures")))
}

fn judge_yum(node: &Node, manager: Manager) -> Fact<Vec<Verdict>> {
    let survey = Survey::of(node, manager)?;
    let trial = trial::made_for(node).filter(|trial| trial.outcome() == Outcome::Done);
    let downloads = trial.map(|trial| trial.downloads()).filter(|downloads| !downloads.is_empty());
    let checks_by_default = survey.config.main.get("gpgcheck").and_then(|value| boolean(value, manager)) == Some(true);
    let (mut verdicts, mut dead) = (Vec::new(), None);
    for each in &survey.repositories {
        let repository = &each.repository;
        if each.failure().is_some() {
            dead = dead.or((repository.checks_packages() && !repository.is_optional()).then_some(&repository.id));
            continue;
        }
        if repository.checks_packages() {
            let installed = Installed::read(node.readings)?;
            // The manager then refuses to start, wherever the packages would come from.
            let is_keyless = checks_by_default && installed.keys.is_empty() && repository.key_urls.is_empty();
            let downloads = downloads.as_deref().filter(|_| !is_keyless || manager == Manager::Dnf5);
            verdicts.push(signing::judge_packages(each, &installed, downloads)?);
        }
        if repository.checks_metadata() {
            verdicts.push(signing::judge_metadata(each)?);
        }
    }
    unless_hidden_by(dead.cloned(), verdicts)
}

/// A repository that cannot be read leaves nothing to pass on, but hides no fault of another.
fn unless_hidden_by(dead: Option<String>, verdicts: Vec<Verdict>) -> Fact<Vec<Verdict>> {
    match dead {
        Some(name) if verdicts.iter().all(|verdict| verdict.remedy.is_none()) => {
            Err(crate::facts::packages::unreadable(&name))
        }
        _ => Ok(verdicts),
    }
}

fn judge_apt(node: &Node) -> Fact<Vec<Verdict>> {
    let (mut verdicts, mut dead) = (Vec::new(), None);
    for (source, state) in update::survey(node.readings)? {
        match state {
            State::Untrusted(reason) => {
                let keyring = source.signed_by.as_deref().unwrap_or("/etc/apt/trusted.gpg.d/site.gpg");
                let remedy = if reason.contains("not signed") {
                    format!("# Sign the mirror's Release file, or mark the source trusted=yes in {}.", source.file)
                } else if update::is_too_weak(&reason) {
                    format!(
                        "# Index and sign the mirror again, with SHA-256 and a new key of 2048 bits or more.\n\
                         # Or mark the source trusted=yes in {}.",
                        source.file
                    )
                } else {
                    format!(
                        "# With the repository's current public key:\ngpg --dearmor <KEY >{0}\nchmod 644 {0}",
                        crate::util::shell::quote(keyring)
                    )
                };
                let message = format!("apt does not trust repository {}: {reason}", source.name());
                verdicts.push(Verdict::fail(message, remedy).evidence([source.place()]));
            }
            _ if source.is_trusted || source.is_disc() => {}
            State::Fetched => verdicts.push(Verdict::pass("apt accepts the signatures")),
            State::Unreachable(_) | State::Unproven => dead = Some(source.name()),
        }
    }
    verdicts.dedup();
    unless_hidden_by(dead, verdicts)
}
