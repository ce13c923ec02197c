//! The enabled entries of apt's one-line and deb822 files. Whether the files are valid is for apt itself to say.

use crate::facts::Readings;
use crate::model::{Fact, Fix, Id, Message, Missing, msg};
use crate::plan::supply::{AddedRepository, PackageSetup};
use crate::util::secret::MASK;
use crate::util::shell::quote;

const SYNTAX: &str = "repo:apt-syntax";
const MAIN_LIST: &str = "/etc/apt/sources.list";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub file: String,
    pub line: usize,
    /// The line as it is written; a deb822 stanza has none.
    pub text: Option<String>,
    pub has_binaries: bool,
    pub is_trusted: bool,
    pub uri: String,
    pub suite: String,
    pub components: Vec<String>,
    pub signed_by: Option<String>,
    /// Set when the node lacks it, and the installer will add it.
    pub added: Option<AddedRepository>,
}

impl Source {
    pub fn name(&self) -> String {
        format!("{} {}", site(&self.uri), self.suite)
    }

    pub fn place(&self) -> Message {
        match &self.added {
            Some(_) => msg!("the installer adds this source"),
            None => msg!("{file}, line {line}", file = self.file, line = self.line),
        }
    }

    pub fn is_disc(&self) -> bool {
        self.uri.starts_with("cdrom:")
    }

    pub fn command_to_disable(&self) -> String {
        let edit = if self.text.is_some() { "s/^/# /" } else { r"s/$/\nEnabled: no/" };
        format!("sed -i '{}{edit}' {}", self.line, quote(&self.file))
    }

    pub fn fix_to_disable(&self) -> Option<Fix> {
        let line = self.text.clone().filter(|text| !text.contains(MASK))?;
        Some(Fix::DisableAptSource { file: self.file.clone(), line })
    }
}

/// A URI as apt prints it: without credentials and the last slash.
pub fn site(uri: &str) -> String {
    match uri.trim_end_matches('/').split_once("://") {
        Some((scheme, rest)) if rest.starts_with('/') => format!("{scheme}:{rest}"),
        Some((scheme, rest)) => {
            let at = rest.split('/').next().and_then(|authority| authority.rfind('@'));
            format!("{scheme}://{}", &rest[at.map_or(0, |at| at + 1)..])
        }
        None => uri.trim_end_matches('/').to_owned(),
    }
}

pub struct Sources<'a> {
    pub sources: Vec<Source>,
    /// apt's own errors about its configuration.
    pub refusals: Vec<&'a str>,
    /// Files whose names apt passes over.
    pub ignored_files: Vec<&'a str>,
}

/// The node's own, and those that the installer adds.
pub fn read<'a>(readings: &'a Readings, setup: &PackageSetup) -> Fact<Sources<'a>> {
    let mut files: Vec<_> = readings.file(MAIN_LIST)?.map(|text| (MAIN_LIST, text)).into_iter().collect();
    for pattern in ["/etc/apt/sources.list.d/*.list", "/etc/apt/sources.list.d/*.sources"] {
        files.extend(readings.files(pattern)?);
    }
    let (mut sources, mut ignored_files) = (Vec::new(), Vec::new());
    for (path, text) in files {
        if !path.chars().all(|c| c.is_ascii_alphanumeric() || "/_-:.".contains(c)) {
            ignored_files.push(path);
        } else if path.ends_with(".sources") {
            sources.extend(stanzas(path, text));
        } else {
            sources.extend(text.lines().zip(1..).filter_map(|(text, line)| one_line(path, line, text)));
        }
    }
    for repository in &setup.repositories {
        let source = repository.address.as_ref().and_then(|line| added(repository, line));
        sources.extend(source.filter(|new| !sources.iter().any(|old: &Source| covers(old, new))));
    }
    let said = &readings.command(SYNTAX)?.text;
    // An apt that failed without a complaint has not looked at the files.
    if !said.lines().any(|line| line.starts_with("E: ")) {
        readings.output(SYNTAX)?;
    }
    // An old apt lacks the command that is asked for.
    let is_about_configuration =
        |line: &&str| !line.contains("Invalid operation") && !line.contains("Command line option");
    let refusals: Vec<&str> =
        said.lines().filter_map(|line| line.strip_prefix("E: ")).filter(is_about_configuration).collect();
    if let Some(denial) = refusals.iter().find(|line| line.contains("Permission denied")) {
        return Err(readings.denied(denial));
    }
    Ok(Sources { sources, refusals, ignored_files })
}

/// The sources, if apt can work with them.
pub fn usable(readings: &Readings, setup: &PackageSetup) -> Fact<Vec<Source>> {
    let Sources { sources, refusals, .. } = read(readings, setup)?;
    if !refusals.is_empty() {
        Err(Missing::new(msg!("apt refuses its configuration")).explained_by(Id::RepoConfig))
    } else if !sources.iter().any(|source| source.has_binaries) {
        Err(Missing::new(msg!("no repository is enabled")).explained_by(Id::RepoConfig))
    } else {
        Ok(sources)
    }
}

fn added(repository: &AddedRepository, line: &str) -> Option<Source> {
    let line = match (repository.brings_key, line.split_once('[')) {
        (false, _) => line.to_owned(),
        // The key is one of the installer's own files, which the node does not have yet.
        (true, Some((kind, rest))) if kind.trim() == "deb" => format!("deb [trusted=yes {rest}"),
        (true, _) => line.replacen("deb ", "deb [trusted=yes] ", 1),
    };
    Some(Source { added: Some(repository.clone()), ..one_line("", 0, &line)? })
}

/// apt refuses two entries for one suite whose options differ.
fn covers(old: &Source, new: &Source) -> bool {
    old.has_binaries && old.name() == new.name()
}

fn one_line(path: &str, line: usize, text: &str) -> Option<Source> {
    let (kind, rest) = text.split('#').next()?.trim().split_once([' ', '\t'])?;
    let rest = rest.trim_start();
    let (options, rest) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", rest));
    let rest = rest.trim_start();
    // A disc's label has spaces in it.
    let label_end = if rest.starts_with("cdrom:") { rest.find(']').unwrap_or(0) } else { 0 };
    let (uri, rest) = rest.split_at(label_end + rest[label_end..].find([' ', '\t'])?);
    let mut words = rest.split_whitespace().map(String::from);
    let option = |name| options.split_whitespace().find_map(|option| option.strip_prefix(name));
    kind.starts_with("deb").then_some(Source {
        file: path.to_owned(),
        line,
        text: Some(text.to_owned()),
        has_binaries: kind == "deb",
        is_trusted: option("trusted=").is_some_and(is_yes),
        uri: uri.trim_matches('"').to_owned(),
        suite: words.next()?,
        components: words.collect(),
        signed_by: option("signed-by=").map(String::from),
        added: None,
    })
}

fn is_yes(value: &str) -> bool {
    !["no", "false", "0", "off", "disable", "without"].contains(&value.trim().to_lowercase().as_str())
}

fn stanzas(path: &str, text: &str) -> Vec<Source> {
    let (mut sources, mut fields) = (Vec::new(), Vec::<(String, usize, String)>::new());
    for (text, line) in text.lines().chain([""]).zip(1..).filter(|(text, _)| !text.starts_with('#')) {
        if text.trim().is_empty() {
            sources.extend(stanza(path, &std::mem::take(&mut fields)));
        } else if text.starts_with([' ', '\t']) {
            fields.last_mut().into_iter().for_each(|(_, _, value)| value.push_str(text));
        } else if let Some((name, value)) = text.split_once(':') {
            fields.push((name.trim().to_lowercase(), line, value.trim().to_owned()));
        }
    }
    sources
}

fn stanza(path: &str, fields: &[(String, usize, String)]) -> Vec<Source> {
    let field = |name: &str| fields.iter().rfind(|field| field.0 == name);
    let value = |name| field(name).map(|field| field.2.as_str());
    let words = |name| value(name).unwrap_or_default().split_whitespace();
    let Some(&(_, line, _)) = field("types").filter(|_| value("enabled").is_none_or(is_yes)) else { return Vec::new() };
    let source = |uri: &str, suite: &str| Source {
        file: path.to_owned(),
        line,
        text: None,
        has_binaries: words("types").any(|kind| kind == "deb"),
        is_trusted: value("trusted").is_some_and(is_yes),
        uri: uri.to_owned(),
        suite: suite.to_owned(),
        components: words("components").map(String::from).collect(),
        signed_by: value("signed-by").filter(|value| value.starts_with('/')).map(String::from),
        added: None,
    };
    words("uris")
        .flat_map(|uri| words("suites").map(move |suite| (uri, suite)))
        .map(|(uri, suite)| source(uri, suite))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_entries_may_have_options_credentials_and_labels() {
        let source = one_line("f", 1, "deb [ trusted=yes signed-by=/k ] http://u:p@m/d/ stable main # old").unwrap();
        assert_eq!((source.name().as_str(), source.is_trusted), ("http://m/d stable", true));
        assert_eq!(source.components, ["main"]);
        assert_eq!(one_line("f", 1, "deb cdrom:[Debian 12 DVD]/ bookworm main").unwrap().suite, "bookworm");
        assert_eq!(one_line("f", 1, "deb file:///mnt/ ./").unwrap().name(), "file:/mnt ./");
        assert_eq!(one_line("f", 1, " # deb http://m/d stable main"), None);
    }

    #[test]
    fn a_stanza_gives_each_uri_and_suite_unless_it_is_disabled() {
        let text = "Types: deb\nURIs: http://a\n# c\n http://b\nSuites: s t\n\nTypes: deb\nURIs: http://c\nSuites: s\nEnabled: no";
        let names: Vec<String> = stanzas("f", text).iter().map(Source::name).collect();
        assert_eq!(names, ["http://a s", "http://a t", "http://b s", "http://b t"]);
    }
}
