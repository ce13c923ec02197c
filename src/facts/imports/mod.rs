//! The image archives on a node that its runtime will import at start.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::archive::{Image, Member, Members};
use super::{Call, Probe, ProbeContext, Readings, dial};
use crate::model::Fact;
use crate::plan::{Settings, setting};

pub static PROBE: Probe = Probe { python: Some(PROGRAM), ..Probe::new("imports", "", calls) };

const PROGRAM: &str = include_str!("list_archives.py");
const KEY: &str = "image-archives";
/// For all of a node's archives. A release's are about a gigabyte.
const SECONDS: u32 = 90;

pub struct Archive {
    pub path: String,
    pub content: Content,
}

pub enum Content {
    Images(Vec<Image>),
    /// Why no runtime can import it.
    Torn(String),
    /// Why it could not be looked into.
    Unread(String),
}

#[derive(Deserialize)]
struct Listed {
    #[serde(default)]
    members: BTreeMap<String, Member>,
    torn: Option<String>,
    unread: Option<String>,
}

fn patterns(settings: &Settings) -> Fact<Vec<String>> {
    let folders = settings.get(setting::IMAGE_FOLDERS)?.unwrap_or_default();
    Ok(folders.iter().map(|folder| format!("{}/*", folder.trim_end_matches('/'))).collect())
}

/// What else lies there, such as a list of names or of checksums, is no archive.
fn paths<'a>(settings: &Settings, readings: &'a Readings) -> Fact<Vec<&'a str>> {
    let listed = patterns(settings)?.iter().map(|pattern| readings.listing(pattern)).collect::<Fact<Vec<_>>>()?;
    let is_archive = |path: &&str| regex::regex!(r"\.(tar(\.(gz|zst|bz2|lz4))?|tgz|tzst|tbz)$|/[^./]*$").is_match(path);
    Ok(listed.concat().into_iter().filter(is_archive).collect())
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let settings = &context.node.settings;
    let Some(patterns) = patterns(settings).ok().filter(|all| !all.is_empty()) else { return Vec::new() };
    let paths = paths(settings, context.readings).ok().filter(|paths| !paths.is_empty());
    let list = paths.map(|paths| Call::python(SECONDS + 15, KEY, PROGRAM, &(SECONDS, paths)));
    [Call::new("listing").args(patterns)].into_iter().chain(list).collect()
}

pub fn archives(settings: &Settings, readings: &Readings) -> Fact<Vec<Archive>> {
    let paths = paths(settings, readings)?;
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let archive = |(path, listed): (String, Listed)| {
        let content = match (listed.torn, listed.unread) {
            (Some(why), _) => Content::Torn(why),
            (_, Some(why)) => Content::Unread(why),
            _ => match Members(listed.members).images(&path) {
                Ok(images) if images.is_empty() => Content::Torn("it holds no image".into()),
                images => images.map_or_else(Content::Torn, Content::Images),
            },
        };
        Archive { path, content }
    };
    Ok(match dial::answer::<BTreeMap<String, Listed>>(readings, KEY) {
        Ok(listed) => listed.into_iter().map(archive).collect(),
        // Their names still say something.
        Err(missing) => {
            let unread =
                |path: &str| Archive { path: path.into(), content: Content::Unread(missing.message.english()) };
            paths.into_iter().map(unread).collect()
        }
    })
}
