//! The installer's own folders, held against the rules of its profile.

use indexmap::IndexMap;
use wildmatch::WildMatch;

use super::demand::{self, Host};
use super::lack::{self, Lack, Near};
use crate::control::bundle::Bundle;
use crate::control::bundle::listing::{File, Listing, is_within};
use crate::control::bundle::names::{last_version, stem};
use crate::model::{Finding, Findings, Message, causes, msg, plural};
use crate::plan::supply::shipped::{Kind, Need};
use crate::util::location::file_name;
use crate::util::version::{is_older, numbers};

causes!(BundleFileOdd, BundleVersionsMixed, BundleVersionTooNew, BundleChecksumDiffers);

const ANY_FOLDER: &str = "**/";

/// For the needs of these kinds.
pub fn compare(bundle: &Bundle, hosts: &[Host], kinds: &[Kind]) -> Findings {
    let Some(listing) = bundle.shipped() else { return Findings::default() };
    let folders = Folders { listing, is_own: bundle.own.is_some() };
    let needs = demand::distinct(hosts, |host| {
        let architecture = |need: &Need| {
            if need.kind == Kind::ControlProgram { &bundle.control_architecture } else { host.architecture }
        };
        let needs = host.supply.shipped.needs.iter().filter(|need| kinds.contains(&need.kind));
        needs.map(move |need| (need, architecture(need))).collect::<Vec<_>>()
    });
    let (mut findings, mut found) = (unknown_items(hosts, kinds), indexmap::IndexSet::new());
    let mut lacks: IndexMap<(&str, bool), Vec<Lack>> = IndexMap::new();
    let mut programs = Vec::new();
    for (need, architecture) in needs.into_keys() {
        for choices in need.items.iter().flatten() {
            match folders.look_for(choices, need.kind, architecture) {
                Ok(file) => {
                    let faults = oddity(listing, file, need).or_else(|| other_checksum(file, need));
                    programs.extend(faults.is_none().then_some((need, file)));
                    found.extend(faults.is_none().then_some(&file.path));
                    findings.add(faults);
                }
                Err(lack) => {
                    let known = lacks.entry((&need.remedy, need.warn_only)).or_default();
                    known.extend(
                        (!known.iter().any(|it| it.wanted == lack.wanted && it.near == lack.near)).then_some(lack),
                    );
                }
            }
        }
    }
    for ((remedy, warn_only), lacks) in lacks {
        findings.add(lack::findings("own", lacks, &Message::verbatim(remedy)).map(|it| it.fails_only_if(!warn_only)));
    }
    findings.add(versions(&folders, &programs));
    findings.add(match Vec::from_iter(found)[..] {
        [] => None,
        [path] => Some(Finding::pass(msg!("the installer has {path}", path))),
        ref all => Some(Finding::pass(plural!(
            all.len(),
            "the installer has {count} needed file",
            "the installer has {count} needed files"
        ))),
    });
    findings
}

/// The rules that could not be worked out.
pub fn unknown_items(hosts: &[Host], kinds: &[Kind]) -> Findings {
    let needs = hosts.iter().flat_map(|host| &host.supply.shipped.needs).filter(|need| kinds.contains(&need.kind));
    let flaws: indexmap::IndexSet<_> =
        needs.filter_map(|need| Some((&need.name, need.items.as_ref().err()?))).collect();
    let finding = |(name, cause)| {
        let message = msg!("cannot work out what the profile's rule {name} asks for: {cause}", name, cause);
        Finding::unverified(demand::Cause::BundleUncompared, message).about(name)
    };
    flaws.into_iter().map(finding).collect()
}

struct Folders<'a> {
    listing: &'a Listing,
    /// False for a `--bundle`, in which the installer's top may lie at any depth.
    is_own: bool,
}

impl<'a> Folders<'a> {
    fn matching(&self, pattern: &str) -> Vec<&'a File> {
        let (pattern, is_anchored) =
            pattern.strip_prefix(ANY_FOLDER).map_or((pattern, self.is_own), |rest| (rest, false));
        let depth = pattern.matches('/').count();
        let patterns = [WildMatch::new(pattern), WildMatch::new(&format!("*/{pattern}"))];
        let fits = |file: &&File| match is_anchored {
            true => file.path.matches('/').count() == depth && patterns[0].matches(&file.path),
            false => patterns.iter().any(|pattern| pattern.matches(&file.path)),
        };
        self.listing.files.iter().filter(fits).collect()
    }

    fn look_for(&self, choices: &[String], kind: Kind, architecture: &str) -> Result<&'a File, Lack> {
        let found: Vec<&File> = choices.iter().flat_map(|pattern| self.matching(pattern)).collect();
        let first = choices.first().map_or("", String::as_str);
        let lack = |near, instead: &[&File]| {
            let instead = instead.iter().map(|file| file.path.clone()).collect();
            Lack {
                name: first.replace(ANY_FOLDER, ""),
                wanted: choices.join(", ").replace(ANY_FOLDER, ""),
                near,
                instead,
            }
        };
        let built_for = |file: &'a File| self.architectures(file, kind);
        if let Some(file) =
            found.iter().find(|file| built_for(file).is_empty() || built_for(file).contains(&architecture))
        {
            return Ok(file);
        } else if !found.is_empty() {
            return Err(lack(Near::architectures(found.iter().flat_map(|file| built_for(file)), architecture), &[]));
        }
        let (folder, name) =
            first.rsplit_once('/').map_or((String::new(), first), |(folder, name)| (format!("{folder}/"), name));
        let mut beside = self.matching(&format!("{folder}*"));
        if kind == Kind::Packages {
            beside.retain(|file| file.path.rsplit('.').next() == name.rsplit('.').next());
            return Err(lack(Near::Nothing, &beside));
        }
        beside.retain(|file| stem(file_name(&file.path)) == stem(name));
        // A version may name a folder, as in `kube/v1.28.8/amd64/kubeadm`.
        if let Some(wanted) = last_version(&folder).filter(|_| first.starts_with(ANY_FOLDER) && beside.is_empty()) {
            let others = self.matching(&first.replace(wanted, "*"));
            let versions = others.iter().filter_map(|file| file.path_version.as_deref());
            return Err(lack(Near::versions(versions, wanted), &others));
        }
        let versions = beside.iter().filter_map(|file| last_version(file_name(&file.path)));
        Err(lack(last_version(name).map_or(Near::Nothing, |wanted| Near::versions(versions, wanted)), &beside))
    }

    /// Empty where the file does not tell.
    fn architectures(&self, file: &'a File, kind: Kind) -> Vec<&'a str> {
        let inside = self.listing.packages.iter().filter(|package| is_within(&package.path, &file.path));
        match kind {
            Kind::Program | Kind::ControlProgram => {
                file.architecture.as_deref().filter(|_| file.is_program).into_iter().collect()
            }
            Kind::Packages => inside
                .filter_map(|package| package.architecture.as_deref())
                .chain(file.architecture.as_deref())
                .collect(),
            _ => Vec::new(),
        }
    }
}

fn oddity(listing: &Listing, file: &File, need: &Need) -> Option<Finding> {
    let path = &file.path;
    let message = match listing.faults.iter().find(|fault| fault.path == *path) {
        Some(fault) => return Some(lack::of_fault(fault)),
        None if file.size == 0 => msg!("{path} is empty", path),
        None if matches!(need.kind, Kind::Program | Kind::ControlProgram) && !file.is_program => {
            msg!("{path} is no compiled program, so its architecture is unknown", path)
        }
        None => return None,
    };
    Some(Finding::risk(Cause::BundleFileOdd, message, &need.remedy).about(path))
}

fn other_checksum(file: &File, need: &Need) -> Option<Finding> {
    let (path, listed) = (&file.path, need.checksums.get(file_name(&file.path))?);
    let found = file.checksums.first().filter(|found| *found != listed)?;
    let message = msg!("{path} does not have the checksum that is listed beside it", path);
    let lines = [msg!("listed: {listed}", listed), msg!("found: {found}", found)];
    Some(Finding::fail(Cause::BundleChecksumDiffers, message, &need.remedy).about(path).evidence(lines))
}

/// The rules between the versions of Kubernetes programs.
fn versions(folders: &Folders, programs: &[(&Need, &File)]) -> Findings {
    let mut findings = Findings::default();
    let mut mixed: IndexMap<(&str, &str, &str, &str), indexmap::IndexSet<&str>> = IndexMap::new();
    let has_rule = |need: &Need| need.version.is_some() || need.version_of.is_some() || need.too_new.is_some();
    for (need, File { path, built_version, .. }) in programs.iter().filter(|(need, _)| has_rule(need)) {
        let Some(own) = built_version else {
            let message = msg!("cannot tell the version of {path} without running it", path);
            findings.add(Finding::unverified(demand::Cause::BundleUncompared, message).about("versions"));
            continue;
        };
        if let Some(stated) = need.version.as_ref().filter(|stated| !numbers(own).starts_with(&numbers(stated))) {
            let message =
                msg!("{path} is {own}, which the cluster will get; the inventory says {stated}", path, own, stated);
            let remedy =
                msg!("# Set the inventory to {own}, or replace the programs.\n{remedy}", own, remedy = need.remedy);
            findings.add(Finding::risk(lack::Cause::BundleOtherVersion, message, remedy).about(stated));
        }
        if let Some(limit) = need.too_new.as_ref().filter(|limit| !is_older(own, &limit.from)) {
            let message = msg!("{path} is {own}, and {because}", path, own, because = limit.because);
            findings.add(Finding::fail(Cause::BundleVersionTooNew, message, &need.remedy).about(&need.name));
        }
        let leader = need.version_of.iter().flat_map(|path| folders.matching(path)).next();
        if let Some((leader, theirs)) =
            leader.and_then(|it| Some((&it.path, it.built_version.as_ref().filter(|it| *it != own)?)))
        {
            mixed.entry((own, leader, theirs, &need.remedy)).or_default().insert(path);
        }
    }
    for ((own, leader, theirs, remedy), paths) in mixed {
        // Kubernetes lets a program lag its API server by a minor release or more, and never lead it.
        let minor = |version| numbers(version).get(1).copied().unwrap_or_default();
        let is_unsupported = minor(own) > minor(theirs) || minor(own) + 1 < minor(theirs);
        let message = msg!(
            "{leader} is {theirs}, but {own} is the version of {paths}",
            leader,
            theirs,
            own,
            paths = Message::some_of(paths, 5)
        );
        findings
            .add(Finding::fail(Cause::BundleVersionsMixed, message, remedy).about(own).fails_only_if(is_unsupported));
    }
    findings
}
