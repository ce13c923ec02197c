//! The headers of rpm and deb files. A file's name may lack the epoch, and never has what the package provides.

use std::io::{self, Read};

use super::listing::Package;
use super::program::ensure_size;
use super::stream::{drain, first_bytes, torn, unpacked};
use crate::facts::system::os::go_architecture;

const LARGEST_HEADER: u64 = 32 << 20;

pub fn is_package(name: &str) -> bool {
    name.ends_with(".rpm") || name.ends_with(".deb")
}

/// `None` for a source package.
pub fn read(path: &str, size: u64, input: &mut dyn Read) -> io::Result<Option<Package>> {
    let package = if path.ends_with(".deb") { Some(deb(size, input)?) } else { rpm(size, input)? };
    Ok(package.map(|package| Package { path: path.to_owned(), ..package }))
}

fn exactly(input: &mut dyn Read, count: u64) -> io::Result<Vec<u8>> {
    if count > LARGEST_HEADER {
        return Err(torn("its header is over 32 MiB"));
    }
    Some(first_bytes(input, count)?).filter(|bytes| bytes.len() as u64 == count).ok_or_else(|| torn("it ends early"))
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

/// An index of 16 bytes an entry (tag, type, offset, count), then the values.
struct RpmHeader {
    index: Vec<u8>,
    values: Vec<u8>,
}

impl RpmHeader {
    fn read(input: &mut dyn Read) -> io::Result<Self> {
        let start = exactly(input, 16)?;
        if !start.starts_with(&[0x8e, 0xad, 0xe8]) {
            return Err(torn("its rpm header is damaged"));
        }
        let index = exactly(input, 16 * big_endian(&start[8..12]))?;
        Ok(Self { index, values: exactly(input, big_endian(&start[12..]))? })
    }

    /// The values from the tag's own on, and how many are its.
    fn find(&self, tag: u64) -> Option<(&[u8], usize)> {
        let entry = self.index.chunks_exact(16).find(|entry| big_endian(&entry[..4]) == tag)?;
        Some((self.values.get(big_endian(&entry[8..12]) as usize..)?, big_endian(&entry[12..]) as usize))
    }

    fn number(&self, tag: u64) -> Option<u64> {
        self.find(tag)?.0.get(..4).map(big_endian)
    }

    fn texts(&self, tag: u64) -> impl Iterator<Item = String> {
        let (values, count) = self.find(tag).unwrap_or_default();
        values.split(|byte| *byte == 0).take(count).map(|text| String::from_utf8_lossy(text).into_owned())
    }
}

fn rpm(size: u64, input: &mut dyn Read) -> io::Result<Option<Package>> {
    const LEAD: u64 = 96;
    const SIZE_AFTER_SIGNATURE: u64 = 1000;
    let [name, version, release, epoch, architecture, provides] = [1000, 1001, 1002, 1003, 1022, 1047];
    let lead = first_bytes(input, LEAD)?;
    if !lead.starts_with(&[0xed, 0xab, 0xee, 0xdb]) {
        return Err(torn("it is no rpm package"));
    }
    let signature = RpmHeader::read(input)?;
    let length = (16 + signature.index.len() + signature.values.len()) as u64;
    exactly(input, length.next_multiple_of(8) - length)?;
    ensure_size(size, LEAD + length.next_multiple_of(8) + signature.number(SIZE_AFTER_SIGNATURE).unwrap_or(0))?;
    let header = RpmHeader::read(input)?;
    let text = |tag| header.texts(tag).next().ok_or_else(|| torn("its rpm header is damaged"));
    let epoch = header.number(epoch).map(|epoch| format!("{epoch}:")).unwrap_or_default();
    let name = text(name)?;
    let package = Package {
        version: format!("{epoch}{}-{}", text(version)?, text(release)?),
        architecture: for_one_architecture(&text(architecture)?),
        provides: header.texts(provides).filter(|other| *other != name && !other.contains(['(', '/'])).collect(),
        name,
        ..Package::default()
    };
    let is_source = lead.get(7) == Some(&1);
    Ok((!is_source).then_some(package))
}

/// An `ar` archive of `debian-binary`, `control.tar` and `data.tar`.
fn deb(size: u64, input: &mut dyn Read) -> io::Result<Package> {
    if first_bytes(input, 8)? != b"!<arch>\n" {
        return Err(torn("it is no deb package"));
    }
    let (mut position, mut control) = (8, String::new());
    loop {
        let header = exactly(input, 60)?;
        let length = String::from_utf8_lossy(&header[48..58]).trim().parse::<u64>();
        let length = length.map_err(|_| torn("its ar header is damaged"))?;
        ensure_size(size, position + 60 + length)?;
        position += 60 + length.next_multiple_of(2);
        if header.starts_with(b"data.tar") {
            break;
        }
        let mut member = input.take(length);
        if header.starts_with(b"control.tar") {
            control = control_file(&mut member)?;
        }
        drain(&mut member)?;
        exactly(input, length % 2)?;
    }
    let field = |name: &str| control.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()));
    let required = |name| field(name).ok_or_else(|| torn(format!("its control file has no {name}")));
    let provides = field("Provides").unwrap_or_default().split(',');
    Ok(Package {
        is_deb: true,
        name: required("Package")?.to_owned(),
        version: required("Version")?.to_owned(),
        architecture: for_one_architecture(required("Architecture")?),
        provides: provides.filter_map(|other| other.split_whitespace().next()).map(String::from).collect(),
        ..Package::default()
    })
}

fn control_file(input: &mut dyn Read) -> io::Result<String> {
    for entry in tar::Archive::new(unpacked(input)?.take(LARGEST_HEADER)).entries()? {
        let mut entry = entry?;
        if matches!(&*entry.path_bytes(), b"./control" | b"control") {
            return Ok(String::from_utf8_lossy(&first_bytes(&mut entry, 1 << 20)?).into_owned());
        }
    }
    Err(torn("it has no control file"))
}

fn for_one_architecture(name: &str) -> Option<String> {
    (!matches!(name, "noarch" | "all")).then(|| go_architecture(name).to_owned())
}
