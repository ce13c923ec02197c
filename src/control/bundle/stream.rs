//! Readers that unpack, hash and bound a stream as it passes.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};

use openssl::hash::{Hasher, MessageDigest};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

pub const BUFFER: usize = 256 << 10;
/// Enough to tell every format but an ISO image.
pub const HEAD: u64 = 512;

pub fn torn(why: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.into())
}

/// Fewer only where the stream ends.
pub fn first_bytes(input: &mut dyn Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The first bytes, and the whole stream again.
pub fn peek<R: Read>(mut input: R) -> io::Result<(Vec<u8>, impl Read)> {
    let head = first_bytes(&mut input, HEAD)?;
    Ok((head.clone(), Cursor::new(head).chain(input)))
}

pub fn drain(input: &mut dyn Read) -> io::Result<u64> {
    io::copy(&mut BufReader::with_capacity(BUFFER, input), &mut io::sink())
}

pub fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
    Xz,
}

impl Compression {
    /// Names mislead: kubespray's cache has gzip in files that end in `.tar`.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }
}

/// The stream as it is, if it is not compressed.
pub fn unpacked<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let (head, input) = peek(input)?;
    let Some(compression) = Compression::of(&head) else { return Ok(Box::new(input)) };
    let input = BufReader::with_capacity(BUFFER, input);
    let output: Box<dyn Read> = match compression {
        Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        Compression::Zstd => Box::new(Zstd { input, frame: FrameDecoder::new(), is_in_frame: false }),
        Compression::Xz => Box::new(lzma_rust2::XzReader::new(input, true)),
    };
    Ok(Box::new(BufReader::with_capacity(BUFFER, output)))
}

/// ruzstd reads one frame, and leaves its checksum to the caller.
struct Zstd<R> {
    input: R,
    frame: FrameDecoder,
    is_in_frame: bool,
}

impl<R: BufRead> Zstd<R> {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.input) {
            Ok(()) => self.is_in_frame = true,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                drain(&mut (&mut self.input).take(length.into()))?;
            }
            Err(error @ FrameDecoderError::WindowSizeTooBig { .. }) => {
                return Err(io::Error::new(io::ErrorKind::Unsupported, error));
            }
            Err(_) => return Err(torn("a zstd frame has no valid header")),
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if !self.is_in_frame {
                if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.start_frame()?;
            } else if self.frame.can_collect() > 0 {
                return self.frame.read(buffer);
            } else if !self.frame.is_finished() {
                let decoded = self.frame.decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1));
                decoded.map_err(|_| torn("the zstd stream ends early or is damaged"))?;
            } else if self
                .frame
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
            {
                return Err(torn("the zstd stream does not match its checksum"));
            } else {
                self.is_in_frame = false;
            }
        }
    }
}

/// Shows each piece of the stream to a function.
pub struct Watched<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        (self.1)(&buffer[..count])?;
        Ok(count)
    }
}

pub struct Checksums(Vec<(String, Hasher)>);

impl Checksums {
    /// An algorithm that OpenSSL lacks gives no checksum.
    pub fn new<'a>(algorithms: impl IntoIterator<Item = &'a str>) -> Self {
        let start = |name: &str| Some((name.to_owned(), Hasher::new(MessageDigest::from_name(name)?).ok()?));
        Self(algorithms.into_iter().filter_map(start).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn update(&mut self, bytes: &[u8]) -> io::Result<()> {
        Ok(self.0.iter_mut().try_for_each(|(_, hasher)| hasher.update(bytes))?)
    }

    pub fn finish(self) -> io::Result<Vec<String>> {
        self.0.into_iter().map(|(name, mut hasher)| Ok(format!("{name}:{}", hex::encode(hasher.finish()?)))).collect()
    }
}

/// Gives no more than its caller has allowed since. tar keeps a member's long name in memory, however long it is.
pub struct Bounded<'a, R>(pub R, pub &'a Cell<u64>);

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(self.1.get().checked_sub(count as u64).ok_or_else(|| torn("a member's header is over 1 MiB"))?);
        Ok(count)
    }
}

impl<R: Seek> Seek for Bounded<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        if let SeekFrom::Current(skipped) = position {
            self.1.set(self.1.get().saturating_sub(skipped.unsigned_abs()));
        }
        self.0.seek(position)
    }
}
