//! Whether this node has the keys that a yum repository's packages and metadata are signed with.

use crate::facts::packages::installed::Installed;
use crate::facts::packages::trial::Download;
use crate::facts::packages::yum::keys::{self, OfferedKeys, Signature};
use crate::facts::packages::yum::reachability::RepositoryStatus;
use crate::facts::packages::yum::repository::Repository;
use crate::model::{Fact, Finding, Message, causes, msg};
use crate::plan::supply::AddedRepository;

causes!(
    SigningKeyMissing,
    /// Which key is needed, or which one is on offer, cannot be known here.
    SigningKeyUnverified,
    PackagesUnsigned,
    MetadataUnsigned,
    MetadataSignatureStale,
    MetadataKeyMissing,
);

fn remedy(Repository { id, file, added, .. }: &Repository) -> Message {
    if let Some(added) = added {
        return key_remedy(added);
    }
    msg!(
        "# Copy the public key of repository {id} to the path below, point gpgkey= in {file} at it, and import it:\n\
         rpm --import /etc/pki/rpm-gpg/RPM-GPG-KEY-{id}",
        id,
        file
    )
}

pub fn key_remedy(repository: &AddedRepository) -> Message {
    match &repository.key_variable {
        Some(variable) => {
            msg!("# Put the repository's public key on the site's mirror, and point {variable} at it.", variable)
        }
        None => msg!("# Put the repository's public key on the site's mirror, and point the inventory at it."),
    }
}

/// `downloads` are all the packages that the trial fetched, if it got that far.
pub fn judge_packages(
    status: &RepositoryStatus,
    installed: &Installed,
    downloads: Option<&[Download]>,
) -> Fact<Finding> {
    let (offered, repository) = (OfferedKeys::of(status)?, &status.repository);
    let Repository { id, file, .. } = repository;
    let ours: Vec<&Download> = downloads.into_iter().flatten().filter(|download| download.is_from(id)).collect();
    if ours.is_empty() {
        return Ok(without_packages(repository, offered, installed, downloads.is_some()));
    }
    let unsigned: Vec<&str> =
        ours.iter().filter(|download| download.signer.is_none()).map(|download| download.name).collect();
    if !unsigned.is_empty() {
        let names = Message::some_of(unsigned, 4);
        let message = msg!("repository {id} has gpgcheck on, but its packages are not signed ({names})", id, names);
        let remedy = msg!("# Sign the packages, or set gpgcheck=0 for [{id}] in {file}.", id, file);
        return Ok(Finding::fail(Cause::PackagesUnsigned, message, remedy).about(id));
    }
    let mut observed = msg!("the key of {id} is imported", id);
    let signers = ours.iter().filter_map(|download| download.signer);
    for signer in signers.filter(|signer| !keys::is_imported(signer, installed)) {
        let why = match &offered.fault {
            Some(fault) => fault.clone(),
            None if offered.ids.iter().any(|id| id == signer) => {
                observed = msg!("the key of {id} can be imported", id);
                continue;
            }
            None if offered.is_partly_unknown => return Ok(unverified(id)),
            None => msg!("its gpgkey holds another ({others})", others = Message::some_of(&offered.ids, 3)),
        };
        let message = msg!("repository {id} needs the key {signer}, which is not imported, and {why}", id, signer, why);
        return Ok(Finding::fail(Cause::SigningKeyMissing, message, remedy(repository)).about(id));
    }
    Ok(Finding::pass(observed))
}

/// With no package at hand, which key is needed is not known.
fn without_packages(repository: &Repository, offered: OfferedKeys, installed: &Installed, is_unused: bool) -> Finding {
    let id = &repository.id;
    match offered.fault {
        None if offered.ids.is_empty() => unverified(id),
        None => Finding::pass(msg!("the key of {id} is readable", id)),
        Some(fault) if !installed.keys.is_empty() => {
            let message = msg!(
                "cannot tell whether the key of repository {id} is among the imported ones, and {fault}",
                id,
                fault
            );
            Finding::unverified(Cause::SigningKeyUnverified, message).about(id).remedy(remedy(repository))
        }
        Some(fault) => {
            let message = msg!("repository {id} has gpgcheck on, but no key is imported, and {fault}", id, fault);
            Finding::fail(Cause::SigningKeyMissing, message, remedy(repository))
                .about(id)
                .fails_only_if(!is_unused)
                .evidence(is_unused.then(|| msg!("no needed package comes from {id}", id)))
        }
    }
}

fn unverified(id: &str) -> Finding {
    let message = msg!("only the package manager can read the key of repository {id}", id);
    Finding::unverified(Cause::SigningKeyUnverified, message).about(id)
}

/// For `repo_gpgcheck` the manager keeps a keyring of its own, which it fills from `gpgkey` and not from rpm.
pub fn judge_metadata(status: &RepositoryStatus) -> Fact<Finding> {
    let (offered, Repository { id, file, .. }) = (OfferedKeys::of(status)?, &status.repository);
    let (cause, why) = match (Signature::of(status)?, offered.fault) {
        (Signature::Absent(reason), _) => {
            (Cause::MetadataUnsigned, msg!("its metadata is not signed: {reason}", reason))
        }
        (Signature::Stale, _) => (
            Cause::MetadataSignatureStale,
            msg!("its repomd.xml has changed since it was signed, so the signature is bad"),
        ),
        (_, Some(fault)) => (Cause::MetadataKeyMissing, fault),
        (Signature::By(signer), None) if offered.ids.contains(&signer) => {
            return Ok(Finding::pass(msg!("the key for the metadata of {id} is readable", id)));
        }
        (Signature::By(signer), None) if !offered.is_partly_unknown => {
            (Cause::MetadataKeyMissing, msg!("its gpgkey lacks the key {signer} that signed repomd.xml", signer))
        }
        (Signature::OtherText, None) => (Cause::MetadataUnsigned, msg!("its repomd.xml.asc is no signature")),
        _ => return Ok(unverified(id)),
    };
    let message = msg!("repository {id} has repo_gpgcheck on, but {why}", id, why);
    let remedy = msg!(
        "# Sign repodata/repomd.xml and name its key in gpgkey=, or set repo_gpgcheck=0 for [{id}] in {file}.",
        id,
        file
    );
    Ok(Finding::fail(cause, message, remedy).about(id).fails_only_if(!status.repository.is_optional()))
}
