//! What a server has in place of a missing file.

use regex::regex;

use crate::facts::download::Nearby;
use crate::model::{Message, msg};

const SHOWN: usize = 4;

/// `None` when nothing there is like it.
pub fn alternative(Nearby { wanted, found, .. }: &Nearby) -> Option<Message> {
    let version = |name: &str| Some(regex!(r"\d+(\.\d+)+").find(name)?.as_str().to_owned());
    let mut versions: Vec<String> = found.iter().filter_map(|name| version(name)).collect();
    versions.dedup();
    let (found, wanted) = match version(wanted).filter(|wanted| !versions.contains(wanted)) {
        Some(wanted) => (versions, wanted),
        None => (found.clone(), wanted.clone()),
    };
    let shown = Message::some_of(found.iter().rev(), SHOWN);
    (!found.is_empty()).then(|| msg!("the server has {shown}; the inventory asks for {wanted}", shown, wanted))
}

pub fn describe(nearby: &Nearby) -> Message {
    alternative(nearby).unwrap_or_else(|| msg!("{folder} has no {name}", folder = nearby.folder, name = nearby.wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(wanted: &str, found: &[&str]) -> String {
        let found = found.iter().map(|name| (*name).to_owned()).collect();
        describe(&Nearby { folder: "http://files/".into(), wanted: wanted.into(), found }).english()
    }

    #[test]
    fn it_names_the_part_that_differs() {
        assert_eq!(said("v1.35.8", &["v1.36.4"]), "the server has 1.36.4; the inventory asks for 1.35.8");
        assert_eq!(said("vv1.35.8", &["v1.35.8"]), "the server has v1.35.8; the inventory asks for vv1.35.8");
        assert_eq!(said("arm64", &["amd64"]), "the server has amd64; the inventory asks for arm64");
        assert_eq!(said("kubelet", &[]), "http://files/ has no kubelet");
    }
}
