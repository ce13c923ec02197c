//! Whether this node has the keys that a yum repository's packages and metadata are signed with.

use crate::facts::dial::FaultKind;
use crate::facts::http::{Failure, FetchError};
use crate::facts::packages::installed::Installed;
use crate::facts::packages::trial::Download;
use crate::facts::packages::yum::openpgp;
use crate::facts::packages::yum::survey::Surveyed;
use crate::model::Fact;
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

/// What a repository's `gpgkey` URLs offer.
#[derive(Default)]
struct Offer {
    ids: Vec<String>,
    /// Why one of them cannot be imported.
    fault: Option<String>,
    /// A key that only the manager can fetch or decode.
    is_partly_unknown: bool,
}

impl Offer {
    fn of(surveyed: &Surveyed) -> Fact<Self> {
        let mut offer = Self::default();
        for (url, text) in &surveyed.keys {
            match text.as_ref().map(|key| (&key.text, openpgp::key_ids(&key.text))) {
                Ok((_, ids)) if !ids.is_empty() => offer.ids.extend(ids),
                Ok((text, _)) if text.contains('\0') => offer.is_partly_unknown = true,
                Ok(_) => offer.fault = Some(format!("{url} holds no public key")),
                Err(FetchError::Failed(Failure { kind, reason })) => {
                    let names_it =
                        url.starts_with("file:") || matches!(kind, FaultKind::Status | FaultKind::BadAddress);
                    let reason = reason.english();
                    offer.fault = Some(if names_it { reason } else { format!("{url} cannot be fetched: {reason}") });
                }
                Err(FetchError::Unsupported) => offer.is_partly_unknown = true,
                Err(FetchError::Unread(missing)) => return Err(missing.clone()),
            }
        }
        if surveyed.keys.is_empty() {
            offer.fault = Some("it names no gpgkey".into());
        }
        Ok(offer)
    }
}

fn remedy(surveyed: &Surveyed) -> String {
    let (id, file) = (&surveyed.repository.id, &surveyed.repository.file);
    format!(
        "# Copy the public key of repository {id} to this node, point gpgkey= in {file} at it, and import it:\n\
         rpm --import /etc/pki/rpm-gpg/RPM-GPG-KEY-{id}"
    )
}

/// `downloads` are all the packages that the trial fetched, if it got that far.
pub fn judge_packages(surveyed: &Surveyed, installed: &Installed, downloads: Option<&[Download]>) -> Fact<Verdict> {
    let (offer, id) = (Offer::of(surveyed)?, &surveyed.repository.id);
    let ours: Vec<&Download> = downloads.into_iter().flatten().filter(|download| download.is_from(id)).collect();
    if ours.is_empty() {
        return Ok(without_packages(surveyed, offer, installed, downloads.is_some()));
    }
    let unsigned: Vec<&str> =
        ours.iter().filter(|download| download.signer.is_none()).map(|download| download.name).collect();
    if !unsigned.is_empty() {
        let message =
            format!("repository {id} has gpgcheck on, but its packages are not signed ({})", some_of(unsigned, 4));
        let remedy = format!("# Sign the packages, or set gpgcheck=0 for [{id}] in {}.", surveyed.repository.file);
        return Ok(Verdict::fail(message, remedy));
    }
    let is_imported = |signer: &str| {
        let is_it = |(short, key): &(&str, String)| {
            signer.ends_with(short) || openpgp::key_ids_of_base64(key).iter().any(|id| id == signer)
        };
        installed.keys.iter().any(is_it)
    };
    let mut verdict = Verdict::pass(format!("the key of {id} is imported"));
    for signer in ours.iter().filter_map(|download| download.signer).filter(|signer| !is_imported(signer)) {
        let why = match &offer.fault {
            Some(fault) => fault.clone(),
            None if offer.ids.iter().any(|id| id == signer) => {
                verdict = Verdict::pass(format!("the key of {id} can be imported"));
                continue;
            }
            None if offer.is_partly_unknown => return Ok(unknown(id)),
            None => format!("its gpgkey holds another ({})", some_of(&offer.ids, 3)),
        };
        let message = format!("repository {id} needs the key {signer}, which is not imported, and {why}");
        return Ok(Verdict::fail(message, remedy(surveyed)));
    }
    Ok(verdict)
}

/// With no package at hand, which key is needed is not known.
fn without_packages(surveyed: &Surveyed, offer: Offer, installed: &Installed, is_unused: bool) -> Verdict {
    let id = &surveyed.repository.id;
    match offer.fault {
        None if offer.ids.is_empty() => unknown(id),
        None => Verdict::pass(format!("the key of {id} is readable")),
        Some(fault) if !installed.keys.is_empty() => {
            let message =
                format!("cannot tell whether the key of repository {id} is among the imported ones, and {fault}");
            Verdict::unverified(message).remedy(remedy(surveyed))
        }
        Some(fault) => {
            let message = format!("repository {id} has gpgcheck on, but no key is imported, and {fault}");
            if is_unused {
                Verdict::risk(message, remedy(surveyed)).evidence([format!("no needed package comes from {id}")])
            } else {
                Verdict::fail(message, remedy(surveyed))
            }
        }
    }
}

fn unknown(id: &str) -> Verdict {
    Verdict::unverified(format!("only the package manager can read the key of repository {id}"))
}

/// For `repo_gpgcheck` the manager keeps a keyring of its own, which it fills from `gpgkey` and not from rpm.
pub fn judge_metadata(surveyed: &Surveyed) -> Fact<Verdict> {
    let (offer, id) = (Offer::of(surveyed)?, &surveyed.repository.id);
    let why = match (&surveyed.signature, offer.fault) {
        (Some(Err(FetchError::Unread(missing))), _) => return Err(missing.clone()),
        (Some(Err(FetchError::Failed(failure))), _) => {
            format!("its metadata is not signed: {}", failure.reason.english())
        }
        (_, Some(fault)) => fault,
        (Some(Ok(signature)), None) => match openpgp::signer(&signature.text) {
            Some(signer) if offer.ids.contains(&signer) => {
                return Ok(Verdict::pass(format!("the key for the metadata of {id} is readable")));
            }
            Some(signer) if !offer.is_partly_unknown => {
                format!("its gpgkey lacks the key {signer} that signed repomd.xml")
            }
            None if !signature.text.contains('\0') => "its repomd.xml.asc is no signature".to_owned(),
            _ => return Ok(unknown(id)),
        },
        _ => return Ok(unknown(id)),
    };
    let message = format!("repository {id} has repo_gpgcheck on, but {why}");
    let remedy = format!(
        "# Sign repodata/repomd.xml and name its key in gpgkey=, or set repo_gpgcheck=0 for [{id}] in {}.",
        surveyed.repository.file
    );
    Ok(if surveyed.repository.is_optional() { Verdict::risk(message, remedy) } else { Verdict::fail(message, remedy) })
}
