//! Where a report goes, and how it gets there whole or not at all.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::unistd::{AccessFlags, access};
use tempfile::NamedTempFile;

use super::invocation::Invocation;
use crate::cli::output::to_stdout;
use crate::util::interrupt;

const MAX_LINKS: usize = 40;
const PIPE_PATIENCE: Duration = Duration::from_secs(10);
const PRIVATE: u32 = 0o600;

#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    Stdout,
    /// A device, a named pipe or an inherited descriptor: written to, never replaced.
    Stream(PathBuf),
    /// With every link resolved, so that replacing the file keeps the links.
    File(PathBuf),
}

impl Destination {
    /// Refuses a path that cannot be written, or that this command reads.
    pub fn for_flag(flag: &str, given: &Path) -> Result<Self> {
        let failure = || format!("{flag}: cannot write {}", given.display());
        let destination = Self::resolve(given).with_context(failure)?;
        destination.ensure_writable().with_context(failure)?;
        if matches!(&destination, Self::File(path) if Invocation::current().inputs().contains(path)) {
            bail!("{}: this command reads that file", failure());
        }
        Ok(destination)
    }

    pub fn send(&self, private: bool, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match self {
            Self::Stdout => to_stdout(write).map_err(|stop| anyhow!("{}", stop.cause().root_cause())),
            Self::Stream(path) => Ok(stream(path, write)?),
            Self::File(path) => Ok(replace(path, private, write)?),
        }
    }

    pub fn resolve(given: &Path) -> Result<Self> {
        if given == Path::new("-") {
            return Ok(Self::Stdout);
        }
        ensure!(!given.is_dir() && !given.as_os_str().as_encoded_bytes().ends_with(b"/"), "it is a folder");
        let mut path = given.to_owned();
        for _ in 0..MAX_LINKS {
            let name = path.file_name().context("it names no file")?;
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            let folder = folder.canonicalize().with_context(|| format!("the folder {}", folder.display()))?;
            let resolved = folder.join(name);
            if folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")) {
                return Ok(if name == "1" { Self::Stdout } else { Self::Stream(resolved) });
            }
            match fs::symlink_metadata(&resolved) {
                Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&resolved)?),
                Ok(found) if found.file_type().is_socket() => bail!("it is a socket"),
                Ok(found) if !found.is_file() => return Ok(Self::Stream(resolved)),
                Ok(found) if is_stdout(&found) => return Ok(Self::Stdout),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                _ => return Ok(Self::File(resolved)),
            }
        }
        bail!("its symbolic links form a loop")
    }

    /// Leaves nothing behind, and opens no pipe: its reader would take the closing for the end of the report.
    fn ensure_writable(&self) -> io::Result<()> {
        match self {
            Self::Stdout => Ok(()),
            Self::File(path) if !path.exists() => draft_beside(path, PRIVATE).map(drop),
            Self::File(path) | Self::Stream(path) => Ok(access(path, AccessFlags::W_OK)?),
        }
    }

    /// Whether two reports sent here would spoil each other.
    fn is_exclusive(&self) -> bool {
        !matches!(self, Self::Stream(path) if path == Path::new("/dev/null"))
    }
}

fn is_stdout(file: &Metadata) -> bool {
    fs::metadata("/dev/stdout").is_ok_and(|stdout| (stdout.dev(), stdout.ino()) == (file.dev(), file.ino()))
}

fn draft_beside(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let create = |draft: &Path| OpenOptions::new().read(true).write(true).create_new(true).mode(mode).open(draft);
    tempfile::Builder::new().prefix(".gapcheck-").make_in(path.parent().unwrap_or(path), create)
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    out.flush()
}

/// Replaces the file in one step. Only where it cannot be replaced (its folder is closed to us, or it is a mount
/// point, as in a container) is it overwritten.
fn replace(path: &Path, private: bool, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    let overwrite = || {
        if private {
            fs::set_permissions(path, Permissions::from_mode(PRIVATE))?;
        }
        File::create(path)
    };
    let draft = match draft_beside(path, if private { PRIVATE } else { 0o666 }) {
        Err(error) if old.is_some() && is_refusal(&error) => return fill(&overwrite()?, write),
        draft => draft?,
    };
    if let Some(old) = old.as_ref().filter(|_| !private) {
        // FAT, as on the stick that carries a report out, has no modes.
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    fill(draft.as_file(), write)?;
    draft.as_file().sync_data()?;
    match draft.persist(path) {
        Err(mut kept) if old.is_some() && is_refusal(&kept.error) => {
            kept.file.rewind()?;
            io::copy(&mut kept.file, &mut overwrite()?).map(drop)
        }
        moved => moved.map(drop).map_err(|kept| kept.error),
    }
}

fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}

/// A plain `open` of a pipe that nobody reads would wait for ever, deaf to Ctrl-C.
fn stream(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let deadline = Instant::now() + PIPE_PATIENCE;
    let file = loop {
        match OpenOptions::new().append(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path) {
            Err(error) if error.raw_os_error() == Some(Errno::ENXIO as i32) => {
                if interrupt::requested() || Instant::now() > deadline {
                    return Err(io::Error::other("nothing reads from it"));
                }
                std::thread::sleep(interrupt::POLL_INTERVAL);
            }
            opened => break opened?,
        }
    };
    fcntl(&file, FcntlArg::F_SETFL(OFlag::O_APPEND))?;
    fill(&file, write)
}

/// Refuses two flags whose outputs would spoil each other.
pub fn ensure_apart<'a>(outputs: impl Iterator<Item = (&'a str, &'a Destination)>) -> Result<()> {
    let mut taken: Vec<(&str, &Destination)> = Vec::new();
    for (flag, destination) in outputs {
        match (taken.iter().find(|(_, other)| *other == destination && other.is_exclusive()), destination) {
            (None, _) => taken.push((flag, destination)),
            (Some((other, _)), Destination::Stdout) => bail!("{other} and {flag} cannot both go to standard output"),
            (Some((other, _)), Destination::File(path) | Destination::Stream(path)) => {
                bail!("{other} and {flag} cannot both go to {}", path.display())
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_old_report_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        fs::write(&path, "old").unwrap();
        let half = |out: &mut dyn Write| out.write_all(b"ne").and(out.flush()).and(Err(ErrorKind::StorageFull.into()));
        assert!(replace(&path, false, half).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
