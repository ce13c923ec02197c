//! The INI dialects of `.repo` files: Python's iniparse for yum 3, and libdnf's own.

use indexmap::IndexMap;

use crate::facts::packages::manager::Manager;
use crate::model::{Message, msg};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub line: usize,
    pub value: String,
}

pub type Section = IndexMap<String, Entry>;
/// A section that is repeated in one file continues the first.
pub type Sections = IndexMap<String, Section>;

/// The line's number and its fault. Never its text, which may be a password.
pub type Refusal = (usize, Message);

pub fn parse(text: &str, manager: Manager) -> Result<Sections, Refusal> {
    let is_yum = manager == Manager::Yum;
    if text.starts_with("\u{FFFD}\u{FFFD}") {
        return Err((1, msg!("it is saved as UTF-16")));
    } else if is_yum && text.starts_with('\u{FEFF}') {
        return Err((1, msg!("it starts with a byte order mark")));
    }
    let mut sections = Sections::new();
    let (mut section, mut open_key) = (None, None::<String>);
    for (raw, line) in text.trim_start_matches('\u{FEFF}').split('\n').zip(1..) {
        let content = raw.trim_ascii();
        if raw.starts_with(['#', ';']) || content.is_empty() {
            // For libdnf a comment ends a value, and so does a line without even a space.
            open_key = open_key.filter(|_| is_yum || (content.is_empty() && !raw.is_empty()));
        } else if let Some(header) = content.strip_prefix('[').filter(|_| !is_yum || raw.starts_with('[')) {
            let entry = sections.entry(section_name(header, is_yum).map_err(|why| (line, why))?.to_owned());
            (section, open_key) = (Some(entry.index()), None);
            entry.or_default();
        } else if is_yum && is_include(content) {
            sections.entry("main".into()).or_default().insert("include".into(), Entry { line, value: String::new() });
        } else {
            let section = &mut sections[section.ok_or_else(|| (line, msg!("a setting comes before any [section]")))?];
            if raw.starts_with([' ', '\t']) {
                let entry = open_key.as_ref().and_then(|key| section.get_mut(key));
                let value =
                    &mut entry.ok_or_else(|| (line, msg!("the line is indented but continues no setting")))?.value;
                value.extend(["\n", content]);
            } else {
                let (key, value) =
                    setting(content, is_yum).ok_or_else(|| (line, msg!("the line is not name=value")))?;
                section.insert(key.clone(), Entry { line, value: value.to_owned() });
                open_key = Some(key);
            }
        }
    }
    Ok(sections)
}

fn is_include(content: &str) -> bool {
    content.strip_prefix("include").is_some_and(|rest| rest.trim_start().starts_with('='))
}

fn section_name(header: &str, is_yum: bool) -> Result<&str, Message> {
    let (name, rest) = header.split_once(']').ok_or_else(|| msg!("the section's name lacks its ]"))?;
    // libdnf overlooks the last character of the line.
    let overlooked = usize::from(!is_yum);
    match rest.trim_ascii() {
        _ if name.is_empty() => Err(msg!("the section has no name")),
        rest if rest.len() <= overlooked || rest.starts_with(['#', ';']) || name.contains('[') => Ok(name),
        _ => Err(msg!("text follows the section's name")),
    }
}

fn setting(content: &str, is_yum: bool) -> Option<(String, &str)> {
    let separators: &[char] = if is_yum { &['=', ':'] } else { &['='] };
    let (key, value) = content.split_once(separators).filter(|(key, _)| !key.is_empty())?;
    let (key, value) = (key.trim_ascii(), value.trim_ascii());
    if is_yum {
        return Some((key.to_lowercase(), value.split(" ;").next().unwrap_or(value).trim_ascii()));
    }
    let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Some((key.to_owned(), unquoted.unwrap_or(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn baseurl(text: &str, manager: Manager) -> Result<Option<String>, usize> {
        let sections = parse(text, manager).map_err(|(line, _)| line)?;
        Ok(sections["a"].get("baseurl").map(|entry| entry.value.clone()))
    }

    #[test]
    fn dnf_reads_what_dnf_4_14_was_seen_to_read() {
        for text in [
            "\u{FEFF}[a]\nbaseurl=u\n",
            "[a]\r\nbaseurl = u\r\n",
            "#\u{FFFD}\n [a] # x\nbaseurl=\"u\"\n",
            "[a] x\nbaseurl=v\n[a]\nbaseurl=u\n",
        ] {
            assert_eq!(baseurl(text, Manager::Dnf), Ok(Some("u".into())), "{text:?}");
        }
        assert_eq!(baseurl("[a]\nname=x\n baseurl=u\nBaseURL=u\n", Manager::Dnf), Ok(None));
        assert_eq!(baseurl("[a]\nbaseurl=u\n \n  v\n", Manager::Dnf), Ok(Some("u\nv".into())));
        assert_eq!(baseurl("[a]\nbaseurl=u\n\n  v\n", Manager::Dnf), Err(4));
    }

    #[test]
    fn dnf_refuses_what_dnf_4_14_was_seen_to_refuse() {
        for (text, line) in [
            ("baseurl=u\n[a]\n", 1),
            ("[a]\nbaseurl: u\n", 2),
            ("[a\n", 1),
            ("[a]\n  # remark\n", 2),
            ("[a]\nbaseurl=u\n#c\n  v\n", 4),
        ] {
            assert_eq!(baseurl(text, Manager::Dnf), Err(line), "{text:?}");
        }
    }

    #[test]
    fn yum_has_a_dialect_of_its_own() {
        assert_eq!(baseurl("[a]\nBaseURL: u ; old\n#c\n  v\n", Manager::Yum), Ok(Some("u\nv".into())));
        assert_eq!(baseurl("\u{FEFF}[a]\n", Manager::Yum), Err(1));
    }
}
