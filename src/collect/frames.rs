//! Splits a node's output into frames. A frame is a line that starts with the nonce; all else is text or noise.

use crate::facts::Reading;

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    /// A command of this name has started that may take this many seconds.
    Started(String, u64),
    /// The request is being ended. With the reading that was open, as one that has timed out.
    Stopping(Option<(String, Reading)>),
    Stopped,
    Reading(String, Reading),
    /// The request has been answered in full.
    Done,
    /// A line from the listener. It may arrive in the middle of a reading.
    Said(String),
}

pub struct Decoder {
    prefix: Vec<u8>,
    unread: Vec<u8>,
    /// How much of `unread` is known to hold no line end.
    searched: usize,
    open: Option<(String, Vec<u8>)>,
    is_stopping: bool,
}

impl Decoder {
    pub fn new(nonce: &str) -> Self {
        Self {
            prefix: format!("{nonce} ").into_bytes(),
            unread: Vec::new(),
            searched: 0,
            open: None,
            is_stopping: false,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Frame> {
        let mut unread = std::mem::take(&mut self.unread);
        unread.extend_from_slice(bytes);
        let (mut frames, mut start) = (Vec::new(), 0);
        let offset = self.searched;
        for end in memchr::memchr_iter(b'\n', &unread[offset..]) {
            frames.extend(self.line(&unread[start..=offset + end]));
            start = offset + end + 1;
        }
        unread.drain(..start);
        self.searched = unread.len();
        self.unread = unread;
        frames
    }

    fn line(&mut self, line: &[u8]) -> Option<Frame> {
        let Some(header) = line.strip_prefix(self.prefix.as_slice()) else {
            self.open.as_mut()?.1.extend_from_slice(line);
            return None;
        };
        // The line end before a frame belongs to the frame.
        if let Some((_, text)) = &mut self.open {
            text.pop();
        }
        let header = String::from_utf8_lossy(&header[..header.len() - 1]);
        let (word, rest) = header.split_once(' ').unwrap_or((&header, ""));
        if word == "say" {
            return Some(Frame::Said(rest.to_owned()));
        }
        // Any frame but its end discards an open reading: half of a file is not that file.
        let reading = |code, text: Vec<u8>| Reading { code, text: String::from_utf8_lossy(&text).into_owned() };
        match (word, self.open.take()) {
            ("stopped", _) => std::mem::take(&mut self.is_stopping).then_some(Frame::Stopped),
            _ if self.is_stopping => None,
            ("stopping", open) => {
                self.is_stopping = true;
                Some(Frame::Stopping(open.map(|(key, text)| (key, reading(Reading::TIMED_OUT, text)))))
            }
            ("begin" | "step", _) => {
                let (seconds, key) = rest.split_once(' ')?;
                self.open = (word == "begin").then(|| (key.to_owned(), Vec::new()));
                seconds
                    .parse()
                    .ok()
                    .filter(|seconds| *seconds > 0)
                    .map(|seconds| Frame::Started(key.to_owned(), seconds))
            }
            ("end", Some((key, text))) => Some(Frame::Reading(key, reading(rest.parse().ok()?, text))),
            ("done", _) => Some(Frame::Done),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const REPLY: &[u8] =
        b"Welcome\n\nN begin 5 a\nfirst\nsec\nN say hello\nond\n\nN end 0\n\nN begin 0 b c\n\nN end 2\n\nN done\n";

    fn readings(frames: Vec<Frame>) -> Vec<(String, i32, String)> {
        let reading = |frame| match frame {
            Frame::Reading(key, Reading { code, text }) => Some((key, code, text)),
            _ => None,
        };
        frames.into_iter().filter_map(reading).collect()
    }

    fn whole() -> Vec<(String, i32, String)> {
        vec![("a".into(), 0, "first\nsecond\n".into()), ("b c".into(), 2, String::new())]
    }

    #[test]
    fn noise_and_the_listener_leave_readings_whole() {
        let frames = Decoder::new("N").feed(REPLY);
        assert!(frames.contains(&Frame::Said("hello".into())) && frames.ends_with(&[Frame::Done]));
        assert_eq!(readings(frames), whole());
    }

    #[test]
    fn a_frame_without_the_nonce_is_text() {
        let frames = Decoder::new("N").feed(b"\nN begin 0 a\nX end 0\n N done\n\nN end 1\n");
        assert_eq!(readings(frames), [("a".into(), 1, "X end 0\n N done\n".into())]);
    }

    #[test]
    fn the_death_of_a_hung_command_is_not_its_answer() {
        let frames =
            Decoder::new("N").feed(b"\nN begin 5 a\nhalf\nN stopping\nKilled\nN end 137\n\nN done\n\nN stopped\n");
        let cut = ("a".into(), Reading { code: Reading::TIMED_OUT, text: "half".into() });
        assert_eq!(frames[1..], [Frame::Stopping(Some(cut)), Frame::Stopped]);
    }

    #[test]
    fn a_cut_anywhere_gives_only_whole_readings() {
        for cut in 0..REPLY.len() {
            let mut decoder = Decoder::new("N");
            let mut seen = readings(decoder.feed(&REPLY[..cut]));
            assert!(whole().starts_with(&seen));
            seen.extend(readings(decoder.feed(&REPLY[cut..])));
            assert_eq!(seen, whole());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn corruption_does_not_spoil_the_next_reading(damage in prop::collection::vec((0..REPLY.len(), any::<u8>()), 0..8)) {
            let mut reply = REPLY.to_vec();
            for (position, byte) in damage {
                reply[position] = byte;
            }
            let mut decoder = Decoder::new("N");
            decoder.feed(&reply);
            let next = readings(decoder.feed(b"\nN begin 0 z\nok\nN end 0\n"));
            prop_assert_eq!(next.last(), Some(&("z".into(), 0, "ok".into())));
        }
    }
}
