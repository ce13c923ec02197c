//! `repomd.xml`, metalinks and mirror lists.

use quick_xml::events::{BytesStart, Event};

use crate::facts::packages::manager::Manager;
use crate::model::{Message, msg};

/// A file that `repomd.xml` names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    kind: String,
    pub href: String,
    /// Where `href` starts, if not at the repository.
    pub base: String,
    pub size: Option<u64>,
    pub checksum: String,
}

pub struct Repomd(Vec<Data>);

impl Repomd {
    /// The error says what the text is instead.
    pub fn parse(url: &str, text: &str) -> Result<Self, Message> {
        if !text.contains("<repomd") {
            let is_page = text.to_ascii_lowercase().contains("<html");
            return Err(if is_page {
                msg!("{url} is an HTML page, as from a portal or proxy", url)
            } else {
                msg!("{url} is not repository metadata", url)
            });
        }
        let mut reader = quick_xml::Reader::from_str(text);
        let (mut files, mut element) = (Vec::<Data>::new(), String::new());
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag) | Event::Empty(tag)) => {
                    element = text_of(tag.local_name().as_ref());
                    match (element.as_str(), files.last_mut()) {
                        ("data", _) => files.push(Data { kind: attribute(&tag, "type"), ..Data::default() }),
                        ("location", Some(data)) => {
                            (data.href, data.base) = (attribute(&tag, "href"), attribute(&tag, "xml:base"))
                        }
                        _ => {}
                    }
                }
                Ok(Event::Text(content)) => match (element.as_str(), files.last_mut()) {
                    ("size", Some(data)) => data.size = text_of(&*content).trim().parse().ok(),
                    ("checksum", Some(data)) => data.checksum = text_of(&*content),
                    _ => {}
                },
                Ok(Event::End(tag)) if text_of(tag.local_name().as_ref()) == "repomd" => return Ok(Self(files)),
                Ok(Event::Eof) | Err(_) => return Err(msg!("{url} is cut short or damaged", url)),
                Ok(_) => element.clear(),
            }
        }
    }

    /// The forms of the package list that this manager can use; it takes the first.
    pub fn primary(&self, manager: Manager) -> Option<&Data> {
        let kinds: &[&str] =
            if manager == Manager::Yum { &["primary_db", "primary"] } else { &["primary", "primary_zck"] };
        kinds.iter().find_map(|kind| self.0.iter().find(|data| data.kind == *kind && !data.href.is_empty()))
    }

    /// Equal for equal metadata.
    pub fn identity(&self) -> String {
        self.0.iter().map(|data| format!("{} {} ", data.href, data.checksum)).collect()
    }
}

fn text_of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> String {
    String::from_utf8_lossy(bytes.as_ref()).into_owned()
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    tag.try_get_attribute(name).ok().flatten().map(|attribute| text_of(&*attribute.value)).unwrap_or_default()
}

/// The base URLs in a metalink or a mirror list.
pub fn mirrors(text: &str) -> Vec<String> {
    let is_usable =
        |url: &&str| ["http://", "https://", "ftp://", "file:/"].iter().any(|scheme| url.starts_with(scheme));
    if text.contains("<metalink") {
        let urls = text.split("</url>").filter_map(|part| part.rsplit('>').next()).map(str::trim).filter(is_usable);
        urls.map(|url| url.trim_end_matches("repodata/repomd.xml").to_owned()).collect()
    } else {
        text.lines().map(str::trim).filter(is_usable).map(String::from).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPOMD: &str = include_str!("../../../../tests/data/repo/repomd.xml");

    #[test]
    fn yum_takes_the_database_and_dnf_the_xml() {
        let repomd = Repomd::parse("", REPOMD).unwrap();
        assert!(repomd.primary(Manager::Yum).unwrap().href.ends_with("-primary.sqlite.bz2"));
        let primary = repomd.primary(Manager::Dnf).unwrap();
        assert!(primary.href.ends_with("-primary.xml.gz") && primary.size.is_some(), "{primary:?}");
    }

    #[test]
    fn a_page_or_half_a_file_is_no_metadata() {
        assert!(Repomd::parse("", "<!DOCTYPE html><HTML>Sign in").err().unwrap().english().contains("HTML"));
        assert!(Repomd::parse("", &REPOMD[..REPOMD.len() / 2]).is_err());
    }

    #[test]
    fn mirrors_come_from_lists_and_metalinks() {
        assert_eq!(mirrors("# repo = x\nhttp://a/9/\r\nrsync://b/\n"), ["http://a/9/"]);
        let metalink = "<metalink><url protocol=\"https\">https://a/9/repodata/repomd.xml</url></metalink>";
        assert_eq!(mirrors(metalink), ["https://a/9/"]);
    }
}
