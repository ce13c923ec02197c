//! A line of HAProxy's configuration as the words that gapcheck reads. No other word is parsed, or saved.

use regex::regex;

const SECTIONS: &str = "global userlist peers resolvers mailers program http-errors ring cache log-forward fcgi-app \
    crt-store traces";
/// Of `bind`, `server`, `default-server` and `http-check`.
const SWITCHES: &str = "! backup check check-send-proxy check-ssl default disabled enabled force-sslv3 force-tlsv10 \
    force-tlsv11 no-backup no-check no-check-ssl no-send-proxy no-send-proxy-v2 no-send-proxy-v2-ssl \
    no-send-proxy-v2-ssl-cn no-ssl send-proxy send-proxy-v2 send-proxy-v2-ssl send-proxy-v2-ssl-cn ssl transparent \
    addr crt fhdr string-lf binary binary-lf rbinary custom uri-lf";
const WITH_VALUE: &str = "ca-file inter meth port rise rstatus rstring ssl-max-ver status string verify weight";
/// Stands for a variable, whose value only the service knows.
pub const VARIABLE: &str = "${}";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

pub fn is_other_section(word: &str) -> bool {
    is_among(SECTIONS, word)
}

/// As HAProxy splits it: a quote or a backslash keeps a space or a `#` in the word.
fn split(line: &str) -> Vec<String> {
    let tokens = regex!(r#"#.*|(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|\\.?|[^\s#"'\\])+"#).find_iter(line);
    let plain = |token: &str| token.replace(['"', '\''], "").replace(r"\ ", " ").replace(r"\#", "#");
    tokens.map(|token| token.as_str()).filter(|token| !token.starts_with('#')).map(plain).collect()
}

pub fn of_line(line: &str) -> Vec<String> {
    let all = split(line);
    let words: Vec<&str> = all.iter().map(String::as_str).collect();
    let first = |count: usize| all[..count.min(all.len())].to_vec();
    let mut kept = match words[..] {
        ["defaults" | "frontend" | "backend" | "listen", ..] => first(4),
        ["mode" | "balance" | "stick" | "default_backend" | "use_backend" | "ssl-server-verify", ..] => first(2),
        ["option", "httpchk", uri] => [first(2), vec![path(uri)]].concat(),
        ["option", "httpchk", _, uri, ref rest @ ..] => {
            let version = (!rest.is_empty()).then(|| version(&rest.join(r"\r\nHost:")));
            [first(3), vec![path(uri)], Vec::from_iter(version)].concat()
        }
        ["option", ..] | ["tcp-check", "send" | "send-lf" | "send-binary", ..] => first(2),
        ["default-server", ref rest @ ..] => [first(1), options(rest)].concat(),
        ["bind" | "http-check" | "tcp-check", _, ref rest @ ..] => [first(2), options(rest)].concat(),
        ["server", _, _, ref rest @ ..] => [first(3), options(rest)].concat(),
        ["disabled" | "enabled" | "server-template" | ".if", ..] => first(1),
        [word, ..] if is_other_section(word) => first(1),
        _ => Vec::new(),
    };
    if regex!(r#"^[^#]*("\$|\$\{)"#).is_match(line) {
        kept.push(VARIABLE.into());
    }
    kept
}

fn path(uri: &str) -> String {
    uri.split_once('?').map_or(uri.to_owned(), |(path, _)| format!("{path}?"))
}

/// Before 2.8, headers were written behind the version. Of those, only whether two are there counts.
fn version(text: &str) -> String {
    let (version, headers) = text.split_once(r"\r\n").unwrap_or((text, ""));
    let names = ["host:", "authorization:"].into_iter().filter(|name| headers.to_lowercase().contains(name));
    names.fold(version.to_owned(), |all, name| format!(r"{all}\r\n{name}"))
}

fn options(words: &[&str]) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), words.iter().copied());
    while let Some(word) = words.next() {
        match word {
            "uri" => kept.extend([word.into(), path(words.next().unwrap_or_default())]),
            "ver" => kept.extend([word.into(), version(words.next().unwrap_or_default())]),
            "hdr" => {
                kept.extend([word.into(), words.next().unwrap_or_default().to_lowercase(), "-".into()]);
                words.next();
            }
            _ if is_among(WITH_VALUE, word) => kept.extend([word, words.next().unwrap_or_default()].map(String::from)),
            _ if is_among(SWITCHES, word) => kept.push(word.into()),
            _ => {}
        }
    }
    kept
}

/// It parses as the whole text does.
pub fn excerpt(text: &str) -> String {
    let line = |line| Vec::from_iter(of_line(line).iter().map(|word| word.replace(' ', r"\ ").replace('#', r"\#")));
    text.lines().map(line).map(|words| words.join(" ") + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::haproxy::Config;

    #[test]
    fn logins_go_and_the_meaning_stays() {
        let text = r#"listen api # SECRET
  stats auth "admin:SECRET"
  option httpchk GET /healthz?token=SECRET HTTP/1.1\r\nHost:\ api\r\nAuthorization:\ Bearer\ SECRET
  http-check send hdr X-Key "SECRET too" body SECRET
  http-check expect ! string not\ ok
  tcp-check send AUTH\ SECRET\r\n
  server m1 10.0.0.1:6443 check cookie SECRET agent-send SECRET inter 5s
"#;
        let kept = excerpt(text);
        assert!(!kept.contains("SECRET"), "{kept}");
        assert_eq!(Config::parse(&kept), Config::parse(text));
    }
}
