//! Host names as an inventory writes them: `name:port`, `[v6]:port` and `node[01:20]`.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use super::graph::{MAX_HOSTS, TOO_MANY_HOSTS};
use crate::input::compiled;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MAX_RANGED_NAME: usize = 1024;

static RANGE: LazyLock<Regex> = LazyLock::new(|| compiled(r"\[([a-zA-Z]:[a-zA-Z]|[0-9]+:[0-9]+)(:[0-9]+)?\]"));
static HEX_RANGE: LazyLock<Regex> = LazyLock::new(|| compiled(r"\[[0-9a-fA-F]+:[0-9a-fA-F]+(:[0-9]+)?\]"));
static WITHOUT_BARE_COLON: LazyLock<Regex> = LazyLock::new(|| compiled(r"^([^:\[\]]|\[[^\]]*\])*$"));

/// The host and the port, if the text is a host name or an address; either may have ranges.
pub fn split_port(text: &str) -> Option<(&str, Option<i64>)> {
    let with_port = text.rsplit_once(':').and_then(|(host, port)| {
        let port = port.parse().ok().filter(|_| port.bytes().all(|digit| digit.is_ascii_digit()))?;
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        Some((bracketed.or_else(|| WITHOUT_BARE_COLON.is_match(host).then_some(host))?, Some(port)))
    });
    let (host, port) = with_port.unwrap_or((text, None));
    (is_host_name(host) || HEX_RANGE.replace_all(host, "0").parse::<std::net::Ipv6Addr>().is_ok())
        .then_some((host, port))
}

fn is_host_name(text: &str) -> bool {
    RANGE.replace_all(text, "0").split('.').all(|label| {
        label.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
            && !label.starts_with('-')
            && label.ends_with(char::is_alphanumeric)
    })
}

/// The hosts that one entry stands for, and their port.
pub fn expand(entry: &str) -> Result<(Vec<String>, Option<i64>)> {
    if !entry.contains([':', '[']) {
        return Ok((vec![entry.to_owned()], None));
    }
    let (mut rest, port) = split_port(entry).unwrap_or((entry, None));
    ensure!(rest.len() <= MAX_RANGED_NAME, "a host name is over the limit of {MAX_RANGED_NAME} characters");
    let mut names = vec![String::new()];
    while let Some((head, tail)) = rest.split_once('[') {
        let (range, tail) = tail.split_once(']').context("a host range has no closing \"]\"")?;
        let steps = steps(range)?;
        ensure!(names.len() * steps.len() <= MAX_HOSTS, TOO_MANY_HOSTS);
        names = names.iter().flat_map(|name| steps.iter().map(move |step| format!("{name}{head}{step}"))).collect();
        rest = tail;
    }
    names.iter_mut().for_each(|name| name.push_str(rest));
    Ok((names, port))
}

fn steps(range: &str) -> Result<Vec<String>> {
    let (begin, end, stride) = match range.split(':').collect::<Vec<_>>()[..] {
        [begin, end] => (begin, end, "1"),
        [begin, end, stride] => (begin, end, stride),
        _ => bail!("a host range must be [begin:end] or [begin:end:step]"),
    };
    let begin = if begin.is_empty() { "0" } else { begin };
    ensure!(!end.is_empty(), "a host range needs an end");
    let width = if begin.starts_with('0') && begin.len() > 1 { begin.len() } else { 0 };
    ensure!(width == 0 || width == end.len(), "a zero-padded host range needs a begin and an end of equal length");
    let stride = stride.trim().parse::<i64>().ok().filter(|stride| *stride != 0);
    let stride = i128::from(stride.context("a host range's step must be a whole number other than 0")?);

    let letters = LETTERS.find(begin).zip(LETTERS.find(end));
    let (first, last) = match letters {
        Some((first, last)) if first > last => bail!("a host range of letters must not run backwards"),
        Some((first, last)) => (first as i128, last as i128),
        None => {
            let number = |text: &str| text.trim().parse::<i64>().ok().map(i128::from);
            number(begin).zip(number(end)).context("a host range must be two numbers or two letters")?
        }
    };
    // Python's range(first, last + 1, stride).
    let count = ((last + 1 - first + stride - stride.signum()) / stride).max(0);
    ensure!(count <= MAX_HOSTS as i128, TOO_MANY_HOSTS);
    let spell = |at: i128| match letters {
        Some(_) => LETTERS.chars().skip(at as usize).take(1).collect(),
        None => format!("{at:0width$}"),
    };
    Ok((0..count).map(|index| spell(first + index * stride)).collect())
}
