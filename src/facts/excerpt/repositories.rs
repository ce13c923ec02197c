//! The package managers' configuration.

use regex::regex;

use super::lines;
use crate::facts::Readings;
use crate::util::credentials;
use crate::util::secret::{self, Kind, MASK};

const YUM_OPTIONS: &str = "baseurl cachedir distroverpkg enabled exclude excludepkgs gpgcheck gpgkey include \
    includepkgs ip_resolve metalink mirrorlist optional_metadata_types pkg_gpgcheck proxy_sslverify repo_gpgcheck reposdir \
    retries skip_if_unavailable sslcacert sslclientcert sslclientkey sslverify timeout varsdir";

/// Whatever makes yum or dnf refuse a line stays: its indentation, a missing `=`, a byte that is no UTF-8.
pub fn yum(text: &str) -> String {
    // UTF-16. Without this mark, its lines start with a NUL.
    if text.starts_with("\u{fffd}\u{fffd}") {
        return text.chars().take(2).collect();
    }
    let hidden = |text: &str| if text.contains('\u{fffd}') { "\u{fffd}" } else { MASK };
    let mut is_read = false;
    lines::each(text, |line| {
        let (start, content) = line.split_at(line.len() - line.trim_start_matches(['\u{feff}', ' ', '\t']).len());
        let kept = if content.starts_with(['#', ';']) {
            content[..1].to_owned()
        } else if content.starts_with('[') {
            is_read = false;
            regex!("([#;]).*").replace(content, "$1").into_owned()
        } else if let Some(setting) =
            regex!(r"^([^\s=:]*)(\s*[=:]\s*)(.*)").captures(content).filter(|_| !line.starts_with([' ', '\t', '\0']))
        {
            let (key, value) = (setting[1].to_lowercase(), &setting[3]);
            is_read = YUM_OPTIONS.split(' ').any(|known| known == key);
            let value = match key.as_str() {
                _ if is_read || value.is_empty() => regex!(r"(\s[#;]).*").replace(value, "$1"),
                "proxy" => credentials::masked_proxy(value),
                _ => hidden(value).into(),
            };
            format!("{}{}{value}", &setting[1], &setting[2])
        } else if content.trim().is_empty()
            || (is_read && regex!(r"^((\w+:/|[$/])\S*\s*)+$|^[\w*.+, -]+$").is_match(content) && !start.is_empty())
        {
            content.to_owned()
        } else {
            format!("{}{}", hidden(content), if content.contains('=') { "=" } else { "" })
        };
        Some(format!("{start}{kept}"))
    })
}

/// Both the one-line form and deb822.
pub fn apt(text: &str) -> String {
    let field = regex!(r"(?i)^(types|uris|suites|components|enabled|trusted|signed-by|architectures)\s*:");
    let mut is_read = false;
    lines::each(text, |line| {
        let code = line.split('#').next().unwrap_or_default().trim_end();
        if !line.starts_with([' ', '\t', '#']) {
            is_read = field.is_match(line);
        }
        let is_kept = is_read || regex!(r"^\s*deb(-src)?\s").is_match(line);
        // An empty line would end a stanza.
        Some(if line.trim().is_empty() || (is_kept && !code.is_empty()) { code } else { "#" }.to_owned())
    })
}

/// Keeps the values of the yum variables that the excerpts or the `planned` text still use, and has a token among them
/// masked everywhere.
pub fn cut_variables(readings: &mut Readings, planned: &str) {
    let files = readings.items.iter().filter(|(key, _)| key.starts_with("file:") || key.starts_with("repo:fetch "));
    let texts = files.map(|(_, file)| file.text.as_str()).chain([planned]);
    let uses = texts.flat_map(|text| regex!(r"\$\{?(\w+)").captures_iter(text));
    let mut used: Vec<String> = uses.map(|found| found[1].to_lowercase()).collect();
    used.extend(["releasever", "basearch", "arch"].map(String::from));
    let is_list = |key: &str| key.starts_with("repo:variables:") || key == "repo:environment";
    for (_, list) in readings.items.iter_mut().filter(|(key, _)| is_list(key)) {
        list.text = lines::each(&list.text, |line| {
            let (name, value) = line.split_once('=')?;
            let is_secret = secret::kind_by_name(name).is_some();
            if is_secret {
                secret::remember_as(Kind::Token, value);
            }
            let is_kept = !is_secret && used.contains(&name.trim_start_matches("DNF_VAR_").to_lowercase());
            Some(format!("{name}={}", if is_kept || value.is_empty() { value } else { MASK }))
        });
    }
}
