use std::time::{Duration, Instant};

use crate::transport::channel::{Channel, ChannelError, Heard, Transcript};
use crate::transport::local;
use crate::util::shell::quote_portably;

fn eventually() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

fn start(script: &str) -> Channel {
    local::start(script, false).unwrap()
}

fn read_to_end(mut channel: Channel) -> (Vec<u8>, ChannelError) {
    let mut output = Vec::new();
    loop {
        match channel.receive(eventually()) {
            Ok(chunk) => output.extend(chunk),
            Err(error) => return (output, error),
        }
    }
}

#[test]
fn megabytes_in_both_directions_do_not_deadlock() {
    let bytes: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
    let mut channel = start(&format!("head -c 3000000 /dev/zero >&2; head -c {}", bytes.len()));
    channel.send(&bytes, eventually()).unwrap();
    assert!(read_to_end(channel).0 == bytes);
}

#[test]
fn a_timeout_leaves_the_channel_usable() {
    let mut channel = start("exec cat");
    assert!(matches!(channel.receive(Instant::now() + Duration::from_millis(20)), Err(ChannelError::TimedOut)));
    channel.send(b"x", eventually()).unwrap();
    assert_eq!(channel.receive(eventually()).unwrap(), b"x");
}

#[test]
fn a_flood_on_either_stream_hits_the_limit() {
    for script in ["exec cat /dev/zero", "cat /dev/zero >&2; true"] {
        assert!(matches!(read_to_end(start(script)).1, ChannelError::TooMuchOutput), "{script}");
    }
}

#[test]
fn a_marker_counts_only_at_the_start_of_a_line_and_what_follows_is_kept() {
    let mut channel = start("echo 'echo MARK no'; printf MA; sleep .05; printf 'RK yes\\r\\nrest'");
    let mut transcript = Transcript::default();
    let heard = channel.expect("MARK", |_| false, &mut transcript, eventually()).unwrap();
    assert!(matches!(heard, Heard::Marker(text) if text == "yes"));
    assert_eq!(transcript.into_lines(), ["echo MARK no"]);
    assert_eq!(read_to_end(channel).0, b"rest");
}

#[test]
fn the_local_shell_leads_a_process_group_of_its_own() {
    let (output, _) = read_to_end(start("read -r pid _ _ _ group _ </proc/$$/stat; echo $((pid - group))"));
    assert_eq!(output, b"0\n");
}

#[test]
fn a_local_terminal_is_the_controlling_one() {
    let (output, _) = read_to_end(local::start("echo hello >/dev/tty", true).unwrap());
    assert_eq!(output, b"hello\r\n");
}

#[test]
fn quoted_words_stay_text() {
    for word in ["", "a b", "it's", "$(id) `id` $HOME", "back\\slash\\", "bang!", "\"*\"", "~", "密码\n"] {
        assert_eq!(read_to_end(start(&format!("printf %s {}", quote_portably(word)))).0, word.as_bytes());
    }
}
