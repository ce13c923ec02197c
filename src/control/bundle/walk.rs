//! Goes through the folders and files of a bundle, and shows how far it is.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::listing::{Content, Listing};
use super::scan::{Scanner, content_by_name};
use super::wanted::Wanted;
use crate::facts::archive::{Member, Members};
use crate::util::{interrupt, location};

struct Found {
    path: PathBuf,
    /// From the root; empty for the root itself.
    name: String,
    size: io::Result<u64>,
}

/// Each root is a place on disk, and the name by which the listing knows it.
pub fn list(roots: &[(PathBuf, String)], wanted: &Wanted, progress: &ProgressBar) -> Listing {
    let walked: Vec<Vec<Found>> = roots.iter().map(|(path, _)| files_below(path)).collect();
    progress.inc_length(walked.iter().flatten().filter_map(|found| found.size.as_ref().ok()).sum());
    let mut scanner = Scanner::new(wanted);
    for ((_, root), files) in roots.iter().zip(walked) {
        let root = root.trim_end_matches('/');
        scanner.root_length = root.len();
        let mut members = Members::default();
        let noted = files.into_iter().take_while(|_| !interrupt::requested()).try_for_each(|found| {
            let (name, shown) = (found.name.clone(), format!("{root}/{}", found.name));
            let shown = shown.trim_end_matches('/');
            match read(&mut scanner, found, shown, progress) {
                Ok(member) => return scanner.note(&mut members, name, member),
                Err(error) => scanner.fault(shown, content_by_name(shown), &error),
            }
            Ok(())
        });
        match noted {
            Ok(()) => scanner.list_images(root, &members),
            Err(error) => scanner.fault(root, Content::Files, &error),
        }
    }
    scanner.listing
}

fn read(scanner: &mut Scanner, found: Found, shown: &str, progress: &ProgressBar) -> io::Result<Member> {
    let (size, start) = (found.size?, progress.position());
    let mut input = Metered { file: fs::File::open(&found.path)?, start, size, position: 0, progress };
    let member = match scanner.is_part_of_image(&found.name) {
        true => scanner.part_of_image(&found.name, size, &mut input),
        false => scanner.seekable(shown, size, input).map(|()| Member { size, ..Member::default() }),
    };
    progress.set_position(start + size);
    member
}

/// Follows links, as a web server does, but into no folder that it is already in.
fn files_below(root: &Path) -> Vec<Found> {
    let (mut files, mut unread) = (Vec::new(), vec![(root.to_owned(), String::new(), HashSet::new())]);
    while let Some((path, name, mut above)) = unread.pop().filter(|_| !interrupt::requested()) {
        let entries = || fs::read_dir(&path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>();
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => files.push(Found { path, name, size: Ok(metadata.len()) }),
            Ok(metadata) if metadata.is_dir() && above.insert((metadata.dev(), metadata.ino())) => match entries() {
                Ok(mut entries) => {
                    entries.retain(|entry| entry != ".git" && entry != "lost+found");
                    entries.sort();
                    let below = |entry: &std::ffi::OsString| location::resolve(&name, &entry.to_string_lossy());
                    unread.extend(entries.iter().rev().map(|entry| (path.join(entry), below(entry), above.clone())));
                }
                Err(error) => files.push(Found { path, name, size: Err(error) }),
            },
            Err(error) if error.kind() != io::ErrorKind::NotFound => files.push(Found { path, name, size: Err(error) }),
            // A pipe or a device is no part of a bundle, and a dead link is a file that is missing.
            _ => {}
        }
    }
    files
}

/// Moves the progress bar, and ends when the run is interrupted.
struct Metered<'a> {
    file: fs::File,
    /// Where the bar stood before this file.
    start: u64,
    size: u64,
    position: u64,
    progress: &'a ProgressBar,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if interrupt::requested() {
            return Err(io::Error::other("the run was interrupted"));
        }
        let count = self.file.read(buffer)?;
        self.position += count as u64;
        self.progress.set_position(self.start + self.position.min(self.size));
        Ok(count)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(position)?;
        Ok(self.position)
    }
}
