//! What programs and disc images say of themselves, without being run or mounted.

use std::collections::BTreeMap;
use std::io::{self, Read};

use memchr::memmem;
use regex::bytes::Regex;

use super::stream::{first_bytes, torn};
use crate::util::humanize::bytes;

pub struct Elf {
    pub architecture: String,
    /// Where its table of sections ends, which linkers write last or first.
    pub least_size: u64,
}

impl Elf {
    pub fn of(head: &[u8]) -> Option<Self> {
        let head = head.get(..64).filter(|head| head.starts_with(b"\x7fELF"))?;
        let (is_wide, is_big_endian) = (head[4] == 2, head[5] == 2);
        let number = |at: usize, length: usize| {
            let (field, add) = (head[at..at + length].iter(), |sum: u64, byte: &u8| sum << 8 | u64::from(*byte));
            if is_big_endian { field.fold(0, add) } else { field.rev().fold(0, add) }
        };
        let architecture = match number(18, 2) {
            3 => "386".into(),
            21 => if is_big_endian { "ppc64" } else { "ppc64le" }.into(),
            22 => "s390x".into(),
            40 => "arm".into(),
            62 => "amd64".into(),
            183 => "arm64".into(),
            243 => "riscv64".into(),
            258 => "loong64".into(),
            other => format!("ELF machine {other}"),
        };
        let (table, sizes) = if is_wide { (number(40, 8), 58) } else { (number(32, 4), 46) };
        Some(Self { architecture, least_size: table.saturating_add(number(sizes, 2) * number(sizes + 2, 2)) })
    }
}

pub fn ensure_size(size: u64, stated: u64) -> io::Result<()> {
    if size < stated {
        return Err(torn(format!("its header tells of {} more than it has", bytes((stated - size).max(1 << 10)))));
    }
    Ok(())
}

/// ISO 9660 states the volume's size in its first descriptor, in sector 16.
pub fn ensure_whole_iso(input: &mut dyn Read, size: u64) -> io::Result<()> {
    const START: usize = 16 * 2048;
    let head = first_bytes(input, START as u64 + 132)?;
    match head.get(START..).filter(|descriptor| descriptor.len() == 132) {
        Some(it) if it.starts_with(b"\x01CD001") => {
            let blocks = u32::from_le_bytes([it[80], it[81], it[82], it[83]]);
            ensure_size(size, u64::from(blocks) * u64::from(u16::from_le_bytes([it[128], it[129]])))
        }
        _ => Ok(()),
    }
}

/// Finds the version of a Kubernetes program. Its build has the linker write that into two packages, and only the
/// linker ends a Go string with a zero byte.
#[derive(Default)]
pub struct BuiltVersion {
    unsearched: Vec<u8>,
    counts: BTreeMap<String, usize>,
}

impl BuiltVersion {
    const LONGEST: usize = 64;

    pub fn update(&mut self, piece: &[u8]) {
        self.unsearched.extend_from_slice(piece);
        let end = self.unsearched.len().saturating_sub(Self::LONGEST);
        static VERSION: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
            Regex::new(r"(?-u)^v(1\.\d{1,3}\.\d{1,3})(?:[-+][\w.+-]*)?\x00").expect("the pattern is valid")
        });
        for start in memmem::find_iter(&self.unsearched, b"v1.").take_while(|start| *start < end) {
            if let Some(found) = VERSION.captures(&self.unsearched[start..start + Self::LONGEST]) {
                *self.counts.entry(String::from_utf8_lossy(&found[1]).into_owned()).or_default() += 1;
            }
        }
        self.unsearched.drain(..end);
    }

    /// `None` unless exactly one version is there twice.
    pub fn finish(mut self) -> Option<String> {
        self.update(&[0xff; Self::LONGEST]);
        let mut twice = self.counts.into_iter().filter(|(_, count)| *count >= 2);
        twice.next().filter(|_| twice.next().is_none()).map(|(version, _)| version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_found_across_pieces_and_not_in_a_librarys() {
        let found = |program: &[u8]| {
            let mut version = BuiltVersion::default();
            program.chunks(5).for_each(|piece| version.update(piece));
            version.finish()
        };
        assert_eq!(found(b"grpc v1.72.1 h1\0v1.9.0\0\0v1.34.3\0v1.34.3\0").unwrap(), "1.34.3");
        assert_eq!(found(b"grpc v1.72.1 v1.72.1 \0v1.9.0\0"), None);
    }

    #[test]
    fn this_test_is_a_program_for_this_machine() {
        let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
        let elf = Elf::of(&program).unwrap();
        assert_eq!(elf.architecture, crate::facts::system::os::go_architecture(std::env::consts::ARCH));
        assert!(ensure_size(program.len() as u64, elf.least_size).is_ok());
        assert!(ensure_size(program.len() as u64 / 2, elf.least_size).is_err());
    }
}
