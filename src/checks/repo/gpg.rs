use super::common::{self, lacking, setup, trial_for, with_manager, yum_repositories};
use super::{added, signing, unfinished};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::packages::apt::output::{Distrust, State};
use crate::facts::packages::apt::sources::Source;
use crate::facts::packages::apt::update;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::trial::{Download, Outcome, transactions};
use crate::facts::packages::yum::repository::boolean;
use crate::facts::packages::{DOWNLOADS, SIGNING_KEYS, unreadable};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::util::shell::quote;

causes!(MetadataSignatureWeak);

pub const CHECK: Check = Check {
    id: Id::RepoGpg,
    title: "The repositories' signing keys are at hand",
    doc: "\
## What it checks
Where `gpgcheck` is on, the key that signed each needed package must be imported into rpm, or be in a `gpgkey` file or
URL that this node can read. A wrong key and an unsigned package fail. For a repository from which no package is
needed, a readable `gpgkey` is enough. Where `repo_gpgcheck` is on, `repomd.xml.asc` must exist and `gpgkey` must hold
its key. Keys are compared by id; the signatures themselves are not verified.

With apt, each node's own apt verifies every Release file. For a source that the installer adds, the node first fetches
the key that the installer will fetch.

## Why it matters
The install stops after the download with \"Public key for ... is not installed\" or \"NO_PUBKEY\". Repository files that
are copied into an air gap often still name a key on the internet.

## How to fix
Copy the key to the node and run `rpm --import` on it. For apt, put it in `/etc/apt/trusted.gpg.d/`, or where
`signed-by` says, readable by everyone.",
    needs: &[Need::Fact(&SIGNING_KEYS), Need::Fact(&DOWNLOADS)],
    causes: &[Cause::CODES, signing::Cause::CODES, common::Cause::CODES, unfinished::Cause::CODES],
    judge: Judge::Node(&|node: &Node| with_manager(node, judge)),
    ..Check::BASE
};

fn judge(node: &Node, manager: Manager) -> Fact<Findings> {
    let found = if manager == Manager::Apt { judge_apt(node)? } else { judge_yum(node, manager)? };
    Ok(found.or_pass(msg!("no repository that answers checks signatures")))
}

fn judge_yum(node: &Node, manager: Manager) -> Fact<Findings> {
    let all = yum_repositories(node, manager)?;
    let checks_by_default = all.config.main.get("gpgcheck").and_then(|value| boolean(value, manager)) == Some(true);
    let (mut found, mut downloaded) = (Findings::default(), None);
    for each in &all.repositories {
        let repository = &each.repository;
        if each.failure().is_some() {
            let is_needed = repository.checks_packages() && !repository.is_optional();
            found.add(is_needed.then(|| Finding::from(unreadable(&repository.id))));
            continue;
        }
        if repository.checks_packages() {
            let downloads = downloaded.get_or_insert_with(|| downloads(node, manager, &mut found));
            found.add(Installed::read(node.readings).and_then(|installed| {
                // The manager then refuses to start, wherever the packages would come from.
                let is_keyless = checks_by_default && installed.keys.is_empty() && repository.key_urls.is_empty();
                let counts = !downloads.is_empty() && (!is_keyless || manager == Manager::Dnf5);
                signing::judge_packages(each, &installed, counts.then_some(downloads))
            }));
        }
        found.add(repository.checks_metadata().then(|| signing::judge_metadata(each)));
    }
    Ok(found)
}

/// The packages that the trial fetched. Where another check says why there are none, the keys are judged without them;
/// an unknown list of packages, or a trial that was lost or cut short, is added to `found`.
fn downloads<'a>(node: &Node<'a>, manager: Manager, found: &mut Findings) -> Vec<Download<'a>> {
    let lacking = lacking(node, manager).inspect_err(|missing| found.add(Finding::from(missing.clone())));
    let (lacking, mut all) = (lacking.unwrap_or_default(), Vec::new());
    if lacking.is_empty() {
        return all;
    }
    for number in 0..transactions(&lacking, manager).len() {
        match trial_for(node, manager, number).map(|trial| (trial.outcome(), trial)) {
            Ok((Outcome::Done, trial)) => {
                all.extend(trial.downloads());
                continue;
            }
            Ok((outcome, _)) => {
                let no_packages = || common::not_tried(msg!("{manager} could not fetch the packages", manager));
                found.add(
                    unfinished::finding(&outcome, manager).or((!node.can_fail(Id::RepoPackages)).then(no_packages)),
                );
            }
            Err(missing) => found.add(missing.blocker.is_none().then(|| Finding::from(missing))),
        }
        return Vec::new();
    }
    all
}

fn judge_apt(node: &Node) -> Fact<Findings> {
    let finding = |(source, state): (Source, State)| match state {
        State::Untrusted(why) if let Some(own) = &source.added => {
            Some(added::untrusted(own, &source.name(), &why, update::key_failure(node.readings, &source)))
        }
        State::Untrusted(why) => Some(untrusted(&source, &why)),
        _ if source.is_trusted || source.is_disc() => None,
        State::Fetched => Some(Finding::pass(msg!("apt accepts the signatures"))),
        State::Unreachable(_) | State::Unproven => Some(unreadable(&source.name()).into()),
    };
    Ok(update::states(node.readings, setup(node, Manager::Apt))?.into_iter().map(finding).collect())
}

fn untrusted(source: &Source, why: &Distrust) -> Finding {
    let (name, file) = (source.name(), &source.file);
    let message = msg!("apt does not trust repository {name}: {why}", name, why = why.message());
    let finding = if *why == Distrust::Unsigned {
        let remedy = msg!("# Sign the mirror's Release file, or mark the source trusted=yes in {file}.", file);
        Finding::fail(signing::Cause::MetadataUnsigned, message, remedy)
    } else if why.is_too_weak() {
        let remedy = msg!(
            "# Index and sign the mirror again, with SHA-256 and a new key of 2048 bits or more.\n\
             # Or mark the source trusted=yes in {file}.",
            file
        );
        Finding::fail(Cause::MetadataSignatureWeak, message, remedy)
    } else {
        Finding::fail(signing::Cause::MetadataKeyMissing, message, add_key(source))
    };
    finding.about(name).evidence([source.place()])
}

/// Replaces no keyring: it may be the distribution's, or serve other sources. apt reads a key by its file's ending.
fn add_key(source: &Source) -> Message {
    // signed-by is a list of files and fingerprints.
    let named = source.signed_by.as_deref().and_then(|list| list.split([',', ' ']).find(|it| it.starts_with('/')));
    let Some(path) = named else {
        let command = "install -m 644 KEY /etc/apt/trusted.gpg.d/site-$(cksum <KEY | cut -d' ' -f1).\
                       $(grep -q 'BEGIN PGP' KEY && echo asc || echo gpg)";
        return msg!("# Copy the repository's current public key to this node as KEY, then:\n{command}", command);
    };
    let keyring = quote(path);
    let write = match path.ends_with(".asc") {
        true => format!("grep -q 'BEGIN PGP' KEY && install -D -m 644 KEY {keyring}"),
        false => format!("gpg --dearmor <KEY >KEY.gpg && install -D -m 644 KEY.gpg {keyring}"),
    };
    msg!(
        "# Copy the repository's current public key, in its text form, to this node as KEY.\n\
         # If {path} exists, it is kept for other sources: use a new name, below and for signed-by in {file}.\n\
         {command}",
        path,
        file = source.file,
        command = format!("[ -s {keyring} ] || {{ {write}; }}\nchmod a+r {keyring}")
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{codes, expect, judge};
    use crate::facts::packages::samples::{APT_UPDATE, apt_node, yum_node};
    use crate::model::Status;

    #[test]
    fn an_apt_that_was_cut_off_has_accepted_no_signature() {
        expect(judge(&CHECK, json!({}), apt_node()), Status::Pass, "apt accepts");
        assert!(judge(&CHECK, json!({}), apt_node().with("repo:apt-releases", 254, APT_UPDATE)).is_err());
    }

    #[test]
    fn the_signers_are_unknown_when_the_trial_hangs() {
        let node =
            yum_node("dnf", "", &["[a]\nbaseurl=s3://b\ngpgcheck=1\ngpgkey=s3://k\n"]).with("repo:trial", 254, "");
        assert_eq!(codes(judge(&CHECK, json!({"packages": ["socat"]}), node))[0], "package-trial-timed-out");
    }

    #[test]
    fn the_signers_are_unknown_when_the_packages_are() {
        let node = yum_node("dnf", "", &["[a]\nbaseurl=s3://b\ngpgcheck=1\ngpgkey=s3://k\n"]);
        let missing = judge(&CHECK, json!({"packages": ["-a"]}), node).unwrap_err();
        assert!(missing.message.english().contains("is no package name"));
    }
}
