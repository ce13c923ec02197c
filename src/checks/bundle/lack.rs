//! What a bundle lacks or holds damaged, as findings: one for all the items that have the same cause.

use indexmap::IndexMap;

use crate::control::bundle::Bundle;
use crate::control::bundle::listing::{Content, Damage, Fault};
use crate::control::bundle::names::stem;
use crate::model::{Finding, Findings, Grade, Id, Message, causes, msg};
use crate::util::location::file_name;

causes!(BundleItemMissing, BundleOtherVersion, BundleOtherArchitecture, BundleTorn, BundleUnread);

const NAMES_SHOWN: usize = 8;

pub struct Lack {
    /// A file's, an image's or a package's, without server and version.
    pub name: String,
    /// As the installer asks for it.
    pub wanted: String,
    pub near: Near,
    /// What the bundle has instead.
    pub instead: Box<[String]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Near {
    Nothing,
    Version { has: Box<Message>, wanted: String },
    Architecture { has: Box<Message>, wanted: String },
}

impl Near {
    pub fn versions<'a>(has: impl IntoIterator<Item = &'a str>, wanted: &str) -> Self {
        let bare = |version: &'a str| version.strip_prefix('v').unwrap_or(version);
        let wanted = wanted.strip_prefix('v').unwrap_or(wanted).to_owned();
        list(has.into_iter().map(bare)).map_or(Self::Nothing, |has| Self::Version { has: Box::new(has), wanted })
    }

    pub fn architectures<'a>(has: impl IntoIterator<Item = &'a str>, wanted: &str) -> Self {
        list(has).map_or(Self::Nothing, |has| Self::Architecture { has: Box::new(has), wanted: wanted.to_owned() })
    }
}

fn list<'a>(items: impl IntoIterator<Item = &'a str>) -> Option<Message> {
    let items: std::collections::BTreeSet<&str> = items.into_iter().collect();
    (!items.is_empty()).then(|| Message::some_of(items, 4))
}

/// `subject` tells files from images and packages. `advice` says how to get them.
pub fn findings(subject: &str, lacks: Vec<Lack>, advice: &Message) -> Findings {
    let mut groups: IndexMap<Near, Vec<Lack>> = IndexMap::new();
    lacks.into_iter().for_each(|lack| groups.entry(lack.near.clone()).or_default().push(lack));
    let finding = |(near, lacks): (Near, Vec<Lack>)| {
        let names: indexmap::IndexSet<&str> = lacks.iter().map(|lack| lack.name.as_str()).collect();
        let names = Message::some_of(names, NAMES_SHOWN);
        let finding = match near {
            Near::Nothing => {
                Finding::fail(Cause::BundleItemMissing, msg!("the bundle lacks {names}", names), advice).about(subject)
            }
            Near::Version { has, wanted } => {
                let message =
                    msg!("the bundle has {has} of {names}; the inventory asks for {wanted}", has = *has, names, wanted);
                let remedy = msg!("{advice}\n# Or set the inventory to the version that the bundle has.", advice);
                Finding::fail(Cause::BundleOtherVersion, message, remedy).about(wanted)
            }
            Near::Architecture { has, wanted } => {
                let message = msg!("the bundle has {names} for {has}, and not for {wanted}", names, has = *has, wanted);
                let remedy = msg!(
                    "{advice}\n# Ask for {wanted}: tools take the architecture of the machine that they run on.",
                    advice,
                    wanted
                );
                Finding::fail(Cause::BundleOtherArchitecture, message, remedy).about(wanted)
            }
        };
        finding.evidence(lacks.iter().map(line))
    };
    groups.into_iter().map(finding).collect()
}

fn line(lack: &Lack) -> Message {
    match &lack.instead[..] {
        [] => msg!("needed: {wanted}", wanted = lack.wanted),
        instead => {
            msg!(
                "needed: {wanted}; found instead: {instead}",
                wanted = lack.wanted,
                instead = Message::some_of(instead, 3)
            )
        }
    }
}

pub fn of_fault(fault: &Fault) -> Finding {
    let path = &fault.path;
    match &fault.damage {
        Damage::Torn(why) => {
            let remedy = msg!("# Copy {path} again from where it was made, and compare the two with sha256sum.", path);
            Finding::fail(Cause::BundleTorn, msg!("{path} is torn (cut short or damaged): {why}", path, why), remedy)
                .about(path)
        }
        Damage::Unread(why) => {
            Finding::unverified(Cause::BundleUnread, msg!("cannot read {path}: {why}", path, why)).about(path)
        }
    }
}

/// Reports each fault, and takes out the lacks that it may be the cause of. An archive that is named after one of
/// `needed` held that alone; any other may have held whatever is missing.
pub fn behind_faults<'a>(
    faults: impl IntoIterator<Item = &'a Fault>,
    needed: &[&str],
    lacks: &mut Vec<Lack>,
) -> Findings {
    let mut findings = Findings::default();
    for fault in faults {
        let own = format!("-{}-", stem(file_name(&fault.path)));
        let is_about = |name: &str| own.contains(&format!("-{}-", stem(file_name(name))));
        let is_single = needed.iter().any(|name| is_about(name));
        let is_behind = |lack: &mut Lack| lack.near == Near::Nothing && (!is_single || is_about(&lack.name));
        let hidden: Vec<Lack> = lacks.extract_if(.., is_behind).collect();
        let finding = of_fault(fault)
            .evidence(hidden.iter().map(|lack| msg!("not found, and may be in it: {wanted}", wanted = lack.wanted)));
        findings.add(match &fault.damage {
            Damage::Unread(_) if !hidden.is_empty() => Finding { grade: Grade::Unknown, ..finding },
            _ => finding,
        });
    }
    findings
}

/// An image or a package may be missing because it lay in an archive of many things, which `bundle.files` finds torn.
pub fn behind_torn_files(bundle: &Bundle, findings: Findings) -> Findings {
    let is_cut = bundle.given.iter().any(|listing| {
        let paths = listing.images.iter().map(|it| &it.archive).chain(listing.packages.iter().map(|it| &it.path));
        paths.filter_map(|path| listing.fault_of(path)).any(|fault| fault.holds == Content::Files)
    });
    let is_missing = |finding: &Finding| finding.code == Some(Cause::BundleItemMissing.into());
    findings
        .map(|finding| if is_cut && is_missing(&finding) { finding.explained_by([Id::BundleFiles]) } else { finding })
}
