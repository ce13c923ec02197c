use super::demand::{self, Host};
use super::lack::{self, Lack, Near};
use super::shipped;
use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::bundle::Bundle;
use crate::control::bundle::listing::{Content, Fault, File, Listing};
use crate::control::bundle::names;
use crate::model::{Finding, Findings, Id, Message, msg, plural};
use crate::plan::supply::shipped::Kind;
use crate::util::location::file_name;

pub const CHECK: Check = Check {
    id: Id::BundleFiles,
    title: "The bundle has every file that the installer needs",
    doc: "\
## What it checks
Looks in each `--bundle`, and in the archives within it, for the files that the installer will download for these
nodes. A file counts when it has the right name and checksum; without a checksum, when its version and architecture
fit. For an installer that copies programs from its own folders, it looks there, and reads each program's architecture
and Kubernetes version without running it. Skipped when there is neither a bundle nor such a folder.

## Why it matters
A bundle is made days before the install, often from another inventory or on another architecture. On site, nothing
that it lacks can be fetched.

## How to fix
Add what the finding lists; `gapcheck plan` prints every address. If the bundle is whole but of another version, set
the inventory to that version instead.",
    needs: &[Need::Control(Part::Bundle)],
    causes: &[lack::Cause::CODES, demand::Cause::CODES, shipped::Cause::CODES],
    judge: Judge::Control(&|fleet: &Fleet| demand::for_fleet(fleet, compare)),
    ..Check::BASE
};

#[derive(PartialEq, Eq, Hash)]
struct Download<'a> {
    url: &'a str,
    checksum: Option<&'a str>,
    destination: Option<&'a str>,
    architecture: &'a str,
}

enum Outcome {
    Hashed,
    /// Its checksum is unknown, or was not asked for.
    Present,
    Faulty(Finding),
    Lacking(Lack),
}

pub fn compare(bundle: &Bundle, hosts: &[Host]) -> Findings {
    let mut findings = shipped::compare(bundle, hosts, &[Kind::File, Kind::Program, Kind::ControlProgram]);
    let downloads = demand::distinct(hosts, |host| {
        host.supply.files.iter().map(|file| Download {
            url: &file.url,
            checksum: file.checksum.as_deref(),
            destination: file.destination.as_deref(),
            architecture: host.architecture,
        })
    });
    if let Some(listing) = &bundle.given {
        findings.add(of_downloads(listing, &Vec::from_iter(downloads.into_keys())));
        findings.add(demand::short_list(hosts, false));
    }
    if findings.is_empty() {
        Finding::not_applicable(msg!("the installer needs no file from it")).into()
    } else {
        findings
    }
}

fn of_downloads(listing: &Listing, downloads: &[Download]) -> Findings {
    let (mut findings, mut lacks, mut hashed, mut present) = (Findings::default(), Vec::new(), 0, 0);
    for download in downloads {
        match download.look_in(listing) {
            Outcome::Hashed => hashed += 1,
            Outcome::Present => present += 1,
            Outcome::Faulty(finding) => findings.add(finding),
            Outcome::Lacking(lack) => lacks.push(lack),
        }
    }
    let is_for_others = !listing.images.is_empty()
        || !listing.packages.is_empty()
        || listing.faults.iter().any(|fault| fault.holds != Content::Files);
    let has_none = lacks.len() == downloads.len() && lacks.iter().all(|lack| lack.instead.is_empty());
    let is_reported = |fault: &&Fault| findings.iter().any(|finding| finding.subject == fault.path);
    let faults = listing.faults.iter().filter(|fault| fault.holds == Content::Files && !is_reported(fault));
    // An archive that is named like a download is one, of another version, and nothing needs it.
    let stems: Vec<String> = downloads.iter().map(|download| names::stem(file_name(&download.path()))).collect();
    let faults: Vec<&Fault> = faults.filter(|fault| !stems.contains(&names::stem(file_name(&fault.path)))).collect();
    findings.add(lack::behind_faults(faults, &[], &mut lacks));
    if has_none && is_for_others && !lacks.is_empty() {
        let message = msg!("the bundle has images or packages and none of the files; another --bundle can name those");
        findings.add(Finding::unverified(demand::Cause::BundleUncompared, message).about("files"));
    } else {
        findings.add(lack::findings(
            "files",
            lacks,
            &msg!("# Download each needed file where there is a network, and add it to the bundle."),
        ));
    }
    if hashed + present > 0 {
        let files = plural!(hashed + present, "{count} needed file", "{count} needed files");
        findings.add(Finding::pass(msg!("the bundle has {files}, {hashed} of them proved by checksum", files, hashed)));
    }
    findings
}

impl Download<'_> {
    fn path(&self) -> String {
        names::url_path(self.url)
    }

    fn look_in(&self, listing: &Listing) -> Outcome {
        let path = self.path();
        let (name, version) = (file_name(&path), names::last_version(&path));
        let architecture = names::last_architecture(&path).unwrap_or(self.architecture);
        let is_named =
            |file: &&File| [Some(name), self.destination.map(file_name)].contains(&Some(file_name(&file.path)));
        // A folder's name says nothing about a file that is the same for all architectures.
        let fits_architecture = |file: &File| {
            let counts = file.is_program || names::last_architecture(&path).is_some();
            !counts || file.architecture.as_ref().is_none_or(|own| own == architecture)
        };
        let fits_version = |file: &File| version.zip(version_of(file)).is_none_or(|(wanted, own)| wanted == own);
        let fits = |file: &&File| self.is_proved_by(file) || fits_architecture(file) && fits_version(file);
        // Of several, the one that lies where the address leads will be served.
        let shared = |file: &File| file.path.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| a == b).count();
        let rank = |file: &&File| (shared(file), self.is_proved_by(file), listing.fault_of(&file.path).is_none());
        let is_in_place = |file: &&File| version.is_some_and(|it| file.path_version.as_deref() == Some(it));
        if let Some(file) = listing.files.iter().filter(is_named).filter(fits).max_by_key(rank) {
            return self.judge(file, listing);
        }
        let stem = names::stem(name);
        let mut like: Vec<&File> =
            listing.files.iter().filter(|file| names::stem(file_name(&file.path)) == stem).collect();
        like.sort_by_key(|file| !is_in_place(file));
        let of_version = like.iter().filter(|file| fits_version(file) && !fits_architecture(file));
        let near = match Near::architectures(of_version.filter_map(|file| file.architecture.as_deref()), architecture) {
            Near::Nothing => {
                let others = like.iter().filter(|file| !fits_version(file)).filter_map(|file| version_of(file));
                Near::versions(others, version.unwrap_or_default())
            }
            near => near,
        };
        let short = if near == Near::Nothing || stem.is_empty() { name } else { &stem };
        let instead = like.iter().map(|file| file.path.clone()).collect();
        Outcome::Lacking(Lack { name: short.to_owned(), wanted: self.url.to_owned(), near, instead })
    }

    fn is_proved_by(&self, file: &File) -> bool {
        file.checksums.iter().any(|own| Some(own.as_str()) == self.checksum)
    }

    fn judge(&self, file: &File, listing: &Listing) -> Outcome {
        let (path, url) = (&file.path, self.url);
        let algorithm = self.checksum.and_then(|checksum| checksum.split(':').next());
        let found = file.checksums.iter().find(|own| own.split(':').next() == algorithm);
        let remedy =
            msg!("# Download {url} again where there is a network, and put it in the place of {path}.", url, path);
        match (listing.faults.iter().find(|fault| fault.path == *path), self.checksum.zip(found)) {
            (_, Some((wanted, found))) if wanted == found => Outcome::Hashed,
            (Some(fault), _) => Outcome::Faulty(lack::of_fault(fault)),
            (_, Some((wanted, found))) => {
                let message = msg!("{path} does not have the checksum that the installer demands", path);
                let lines: [Message; 2] = [
                    msg!("demanded: {wanted}", wanted),
                    msg!("found: {found}, of {size} bytes", found, size = file.size),
                ];
                Outcome::Faulty(
                    Finding::fail(shipped::Cause::BundleChecksumDiffers, message, remedy).about(path).evidence(lines),
                )
            }
            _ if file.size == 0 => Outcome::Faulty(
                Finding::fail(lack::Cause::BundleTorn, msg!("{path} is empty", path), remedy).about(path),
            ),
            _ => Outcome::Present,
        }
    }
}

fn version_of(file: &File) -> Option<&str> {
    file.built_version.as_deref().or(file.path_version.as_deref())
}
