//! Lists one file of a bundle in a single pass, and what is within it if it is an archive.

use std::cell::Cell;
use std::io::{self, Read, Seek};

use regex::regex;

use super::listing::{Content, Damage, Fault, File, Listing};
use super::names;
use super::package;
use super::program::{BuiltVersion, Elf, ensure_size, ensure_whole_iso};
use super::stream::{self, Bounded, Checksums, Compression, Watched, drain, first_bytes, peek, torn};
use super::wanted::Wanted;
use crate::facts::archive::{self, Member, Members};
use crate::util::location::{self, file_name};

const DEEPEST: usize = 4;
const LARGEST_HEADER: u64 = 1 << 20;
/// For the names and documents of the archives that are open at one time.
const MEMORY: usize = 64 << 20;
const MEMBER_COST: usize = 200;
const MOST_ITEMS: usize = 100_000;

pub struct Scanner<'a> {
    wanted: &'a Wanted,
    pub listing: Listing,
    /// The length of the path that the user gave, whose versions and architectures say nothing about a file in it.
    pub root_length: usize,
    depth: usize,
    memory: usize,
    /// What a downloaded archive holds is no further file of the bundle.
    is_in_download: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(wanted: &'a Wanted) -> Self {
        Self { wanted, listing: Listing::default(), root_length: 0, depth: 0, memory: 0, is_in_download: false }
    }

    /// For a file on disk: in a plain tar, what need not be read is skipped.
    pub fn seekable(&mut self, path: &str, size: u64, mut input: impl Read + Seek) -> io::Result<()> {
        let is_tar = stream::is_tar(&first_bytes(&mut input, stream::HEAD)?);
        input.rewind()?;
        if !is_tar || self.wanted.is_download(file_name(path)) {
            self.file(path, size, &mut input);
            return Ok(());
        }
        let allowed = Cell::new(LARGEST_HEADER);
        let mut archive = tar::Archive::new(Bounded(input, &allowed));
        self.members(path, archive.entries_with_seek()?, &allowed, size);
        self.list(self.describe(path, size));
        Ok(())
    }

    fn file(&mut self, path: &str, size: u64, input: &mut dyn Read) {
        let mut file = self.describe(path, size);
        if let Err(error) = self.read(&mut file, input) {
            self.fault(path, content_by_name(path), &error);
        }
        if !package::is_package(path) || self.wanted.is_download(file_name(path)) {
            self.list(file);
        }
    }

    fn describe(&self, path: &str, size: u64) -> File {
        let inner = path.get(self.root_length..).filter(|inner| !inner.is_empty()).unwrap_or(file_name(path));
        let architecture = names::last_architecture(inner).map(String::from);
        let path_version = names::last_version(inner).map(String::from);
        File { path: path.to_owned(), size, architecture, path_version, ..File::default() }
    }

    fn list(&mut self, file: File) {
        if !self.is_in_download && self.wanted.lists(file_name(&file.path)) {
            self.listing.files.push(file);
        }
    }

    fn read(&mut self, file: &mut File, input: &mut dyn Read) -> io::Result<()> {
        let (path, name) = (file.path.as_str(), file_name(&file.path));
        let (head, input) = peek(input)?;
        let elf = Elf::of(&head);
        let mut checksums = Checksums::new(self.wanted.algorithms(name).filter(|_| !self.is_in_download));
        let mut version = (elf.is_some() && name.starts_with("kube")).then(BuiltVersion::default);
        let reads_all = !checksums.is_empty() || version.is_some();
        let mut input = Watched(input, |piece: &[u8]| {
            version.iter_mut().for_each(|version| version.update(piece));
            checksums.update(piece)
        });
        if let Some(elf) = elf {
            (file.is_program, file.architecture) = (true, Some(elf.architecture));
            ensure_size(file.size, elf.least_size)?;
        } else if reads_all || head.is_empty() {
            // A checksum says all that its format could.
        } else if package::is_package(name) {
            self.listing.packages.extend(package::read(path, file.size, &mut input)?);
        } else if name.ends_with(".iso") {
            ensure_whole_iso(&mut input, file.size)?;
        } else if stream::is_tar(&head) || Compression::of(&head).is_some() {
            self.archive(path, &mut input)?;
        } else if regex!(r"\.(zip|7z|rar|tar\.(bz2|lz4)|tbz2?)$").is_match(name) && !self.wanted.is_download(name) {
            return Err(unsupported("gapcheck reads tar, plain or with gzip, zstd or xz, and no other archive"));
        } else if is_named_as_tar(name) {
            return Err(torn("it is no archive"));
        }
        if reads_all {
            drain(&mut input)?;
        }
        file.checksums = checksums.finish()?;
        file.built_version = version.and_then(BuiltVersion::finish);
        Ok(())
    }

    fn archive(&mut self, path: &str, input: &mut dyn Read) -> io::Result<()> {
        if self.depth >= DEEPEST {
            return Err(unsupported("it lies within more than 4 archives"));
        }
        let (head, mut input) = peek(stream::unpacked(input)?)?;
        if stream::is_tar(&head) {
            let was_in_download = self.is_in_download;
            self.is_in_download |= self.wanted.is_download(file_name(path));
            let allowed = Cell::new(LARGEST_HEADER);
            let mut archive = tar::Archive::new(Bounded(&mut input, &allowed));
            let result = archive.entries().map(|entries| self.members(path, entries, &allowed, u64::MAX));
            self.is_in_download = was_in_download;
            result?;
        } else if !is_named_as_tar(path) {
            return Ok(());
        }
        // A compressed stream has its checksum at the very end.
        drain(&mut input).map(drop)
    }

    /// An error becomes a fault in the listing. `length` is the archive's, where seeking could pass its end unnoticed.
    fn members<R: Read>(&mut self, path: &str, entries: tar::Entries<R>, allowed: &Cell<u64>, length: u64) {
        let (mut members, mut last, memory) = (Members::default(), None, self.memory);
        self.depth += 1;
        let result = entries.into_iter().try_for_each(|entry| {
            let mut entry = entry?;
            let (kind, size) = (entry.header().entry_type(), entry.size());
            let name = location::resolve("", &String::from_utf8_lossy(&entry.path_bytes()));
            allowed.set(size.saturating_add(LARGEST_HEADER));
            last = Some(format!("{path}/{name}"));
            if !kind.is_gnu_sparse() && entry.raw_file_position().saturating_add(size) > length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let member = match entry.link_name_bytes().map(|target| String::from_utf8_lossy(&target).into_owned()) {
                Some(target) if kind.is_symlink() => link(location::resolve(&format!("{name}/.."), &target)),
                Some(target) if kind.is_hard_link() => link(location::resolve("", &target)),
                _ if kind.is_dir() || kind.is_pax_global_extensions() => return Ok(()),
                _ if self.is_part_of_image(&name) => self.part_of_image(&name, size, &mut entry)?,
                _ => {
                    self.file(&format!("{path}/{name}"), size, &mut entry);
                    Member { size, ..Member::default() }
                }
            };
            if let Some(target) = &member.link {
                self.list_link(&format!("{path}/{name}"), &format!("{path}/{target}"));
            }
            self.note(&mut members, name, member)
        });
        (self.depth, self.memory) = (self.depth - 1, memory);
        match result {
            Ok(()) => self.list_images(path, &members),
            Err(error) => {
                last.iter().for_each(|member| self.listing.forget(member));
                let has_blobs = members.has_blobs() || last.is_some_and(|member| archive::is_blob(&member));
                self.fault(path, if has_blobs { Content::Images } else { content_by_name(path) }, &error);
            }
        }
    }

    /// tar stores the second of two names of one file as a link to the first.
    fn list_link(&mut self, path: &str, target: &str) {
        if self.wanted.lists(file_name(path))
            && let Some(file) = self.listing.files.iter().find(|file| file.path == target)
        {
            self.list(File { path: path.to_owned(), ..file.clone() });
        }
    }

    /// An image's configuration may have any name, but hardly that of a file which the installer downloads.
    pub fn is_part_of_image(&self, path: &str) -> bool {
        let name = file_name(path);
        let is_index = matches!(name, "index.json" | "manifest.json");
        archive::is_blob(path) || is_index || (name.ends_with(".json") && !self.wanted.is_download(name))
    }

    /// A layer is left unread unless layers are hashed.
    pub fn part_of_image(&mut self, name: &str, size: u64, input: &mut dyn Read) -> io::Result<Member> {
        let mut checksums = Checksums::new(["sha256"]);
        let mut input = Watched(input, |piece: &[u8]| checksums.update(piece));
        let mut bytes = first_bytes(&mut input, 16)?;
        let is_json = matches!(bytes.trim_ascii_start().first(), Some(b'{' | b'['));
        let is_document = is_json && archive::may_be_document(name, size);
        // The digest that `docker save` states is that of the unpacked layer.
        let is_comparable = !name.ends_with("layer.tar") || Compression::of(&bytes).is_none();
        if is_document {
            input.read_to_end(&mut bytes)?;
        } else if self.wanted.hashes_layers && is_comparable {
            drain(&mut input)?;
        } else {
            return Ok(Member { size, ..Member::default() });
        }
        let text = is_document.then(|| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Member { size, link: None, text, digest: checksums.finish()?.pop() })
    }

    pub fn note(&mut self, members: &mut Members, name: String, member: Member) -> io::Result<()> {
        self.memory += MEMBER_COST
            + name.len()
            + [&member.text, &member.link].into_iter().flatten().map(String::len).sum::<usize>();
        members.0.insert(name, member);
        let Listing { files, images, packages, faults } = &self.listing;
        if self.memory > MEMORY || files.len() + images.len() + packages.len() + faults.len() > MOST_ITEMS {
            return Err(unsupported("it has over 100,000 items, or over 64 MiB of names and manifests"));
        }
        Ok(())
    }

    pub fn list_images(&mut self, path: &str, members: &Members) {
        match members.images(path) {
            Ok(images) => self.listing.images.extend(images),
            Err(why) => self.fault(path, Content::Images, &torn(why)),
        }
    }

    /// The first fault of a file is the cause of any other.
    pub fn fault(&mut self, path: &str, holds: Content, error: &io::Error) {
        let why = error.to_string();
        let damage = match error.kind() {
            _ if error.raw_os_error().is_some() => Damage::Unread(why),
            io::ErrorKind::Unsupported => Damage::Unread(why),
            // tar says this in words of its own.
            kind if kind == io::ErrorKind::UnexpectedEof || regex!("unexpected EOF|entire block").is_match(&why) => {
                Damage::Torn("it ends early".into())
            }
            _ => Damage::Torn(why.chars().take(160).collect()),
        };
        if self.listing.faults.last().is_none_or(|last| last.path != path) {
            let holds = if self.listing.images.iter().any(|it| it.archive == path) { Content::Images } else { holds };
            self.listing.faults.push(Fault { path: path.to_owned(), holds, damage });
        }
    }
}

fn link(target: String) -> Member {
    Member { link: Some(target), ..Member::default() }
}

fn unsupported(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, why)
}

fn is_named_as_tar(name: &str) -> bool {
    regex!(r"\.(tar(\.(gz|zst|xz))?|tgz|tzst|txz)$").is_match(name)
}

pub fn content_by_name(path: &str) -> Content {
    let last_two = path.rsplitn(3, '/').take(2).any(|part| part.contains("image"));
    match path {
        _ if package::is_package(path) => Content::Packages,
        _ if last_two && is_named_as_tar(path) => Content::Images,
        _ => Content::Files,
    }
}
