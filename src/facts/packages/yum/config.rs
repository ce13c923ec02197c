//! The main configuration and the `.repo` files, read as the node's manager reads them.

use std::collections::{BTreeMap, HashMap};

use wildmatch::WildMatch;

use super::ini::{Section, Sections};
use super::repository::{Repository, boolean, list};
use super::variables::Variables;
use super::{edits, ini, variables};
use crate::facts::packages::manager::Manager;
use crate::facts::{Call, Readings};
use crate::model::{Fact, Id, Message, Missing, msg};
use crate::plan::supply::PackageSetup;
use crate::util::location::file_name;
use crate::util::secret;

pub const USUAL_FOLDER: &str = "/etc/yum.repos.d";
const BOOLEANS: [&str; 5] = ["enabled", "gpgcheck", "repo_gpgcheck", "skip_if_unavailable", "sslverify"];
/// A repository does not take these from `[main]`, although they may stand there.
const ADDRESSES: [&str; 4] = ["baseurl", "mirrorlist", "metalink", "gpgkey"];
const DNF5_DROP_INS: [&str; 2] = ["/usr/share/dnf5/libdnf.conf.d/*.conf", "/etc/dnf/libdnf5.conf.d/*.conf"];
const DNF5_OVERRIDES: [&str; 2] = ["/usr/share/dnf5/repos.override.d/*.repo", "/etc/dnf/repos.override.d/*.repo"];

type Options = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Problem {
    /// Whether the manager stops. Otherwise it warns and goes on.
    pub is_fatal: bool,
    pub file: String,
    pub fault: Fault,
}

#[derive(Debug)]
pub enum Fault {
    NoMainFile,
    Syntax { line: usize, why: Message },
    NotUtf8 { line: usize, key: String },
    NotBoolean { line: usize, key: String },
    NotUrl { line: usize, key: String },
    InvalidId { id: String },
    DuplicateId { id: String, first_file: String },
    NoAddress(Box<Repository>),
}

#[derive(Debug)]
pub struct Config {
    /// The enabled ones that have an address.
    pub repositories: Vec<Repository>,
    pub disabled: Vec<String>,
    pub problems: Vec<Problem>,
    pub folders: Vec<String>,
    pub main: Options,
    pub variables: Variables,
    /// yum's `include=` brings in text that only yum itself sees.
    pub has_includes: bool,
    /// The proxy of `[main]` before the installer has set or removed it.
    pub own_proxy: Option<String>,
}

impl Config {
    /// As it is now.
    pub fn read(readings: &Readings, manager: Manager) -> Fact<Self> {
        Self::planned(readings, manager, &PackageSetup::default(), false)
    }

    /// As the installer will have left it at its first package task, or with `is_later` at its last.
    pub fn planned(readings: &Readings, manager: Manager, setup: &PackageSetup, is_later: bool) -> Fact<Self> {
        let mut reader = Reader::new(manager);
        reader.enabled = setup.repositories_by(is_later).filter(|it| it.is_used).map(|it| it.id.clone()).collect();
        let main_files = reader.parse_main(readings)?;
        let main = merged_main(&main_files);
        let release_capabilities = main.get("distroverpkg").map(|entry| list(&entry.value)).unwrap_or_default();
        let variables = Variables::read(readings, manager, &variable_folders(&main, manager), &release_capabilities)?;
        for (path, sections) in &main_files {
            let options = sections.get("main").and_then(|main| reader.options(path, main, &variables));
            reader.config.main.extend(options.into_iter().flatten());
        }
        reader.config.own_proxy = reader.config.main.get("proxy").cloned();
        if let Some(line) = &setup.proxy_line {
            reader.config.main.remove("proxy");
            reader.config.main.extend(line.url.clone().map(|url| ("proxy".to_owned(), url)));
        }
        let mut overrides = Vec::new();
        if manager == Manager::Dnf5 {
            for (path, text) in by_name(readings, &DNF5_OVERRIDES)? {
                for (pattern, section) in reader.parse(path, text, true) {
                    let options = reader.options(path, &section, &variables).unwrap_or_default();
                    overrides.push((WildMatch::new(&pattern), options));
                }
            }
        }
        let mut files = main_files;
        reader.config.folders = repository_folders(&main, manager);
        let edited = edits::repository_files(readings, &reader.config.folders, setup.edits_by(is_later))?;
        for (path, text) in &edited {
            files.push((path, reader.parse(path, text, manager != Manager::Dnf)));
        }
        for (path, sections) in &files {
            for (name, section) in sections.iter().filter(|(name, _)| *name != "main") {
                reader.add(path, name, section, &variables, &overrides);
            }
        }
        for repository in &mut reader.config.repositories {
            let added = setup.repositories_by(is_later).find(|it| it.id == repository.id && it.address.is_some());
            (repository.added, repository.environment) = (added.cloned(), setup.environment.clone());
        }
        Ok(Self { variables, ..reader.config })
    }

    /// The configuration, if the manager can work with it.
    pub fn usable(readings: &Readings, manager: Manager, setup: &PackageSetup) -> Fact<Self> {
        let config = Self::planned(readings, manager, setup, false)?;
        if config.problems.iter().any(|problem| problem.is_fatal) {
            Err(Missing::new(msg!("{manager} refuses its configuration", manager)).explained_by(Id::RepoConfig))
        } else if config.repositories.is_empty() && !config.has_includes {
            Err(Missing::new(msg!("no repository is enabled")).explained_by(Id::RepoConfig))
        } else {
            Ok(config)
        }
    }
}

pub fn main_file(readings: &Readings, manager: Manager) -> Fact<&'static str> {
    Ok(match manager {
        Manager::Yum if readings.file("/etc/yum/yum.conf")?.is_some() => "/etc/yum/yum.conf",
        Manager::Yum => "/etc/yum.conf",
        _ => "/etc/dnf/dnf.conf",
    })
}

pub fn has_usual_folder(readings: &Readings) -> Fact<bool> {
    readings.exists(USUAL_FOLDER)
}

/// What only the main configuration shows the need for: other folders, and variables from the environment.
pub fn further_calls(readings: &Readings, manager: Manager) -> Vec<Call> {
    let mut reader = Reader::new(manager);
    let main = merged_main(&reader.parse_main(readings).unwrap_or_default());
    let patterns = repository_folders(&main, manager).into_iter().map(|folder| format!("{folder}/*.repo"));
    let unread = |key: String| readings.raw(&key).is_err();
    let mut calls: Vec<Call> = patterns
        .filter(|pattern| unread(format!("listing:{pattern}")))
        .map(|pattern| Call::new("files").arg(pattern))
        .collect();
    let folders = variable_folders(&main, manager).into_iter();
    calls.extend(
        folders
            .filter(|folder| unread(format!("repo:variables:{folder}")))
            .map(|folder| Call::new("repo_variables").arg(folder)),
    );
    let config = Config::read(readings, manager);
    // A variable file spared the query in the first round, and this manager may not read that file.
    calls.extend((config.is_err() && unread("repo:release".into())).then(|| Call::new("probe_repo_release")));
    let repositories = config.map(|config| config.repositories).unwrap_or_default();
    if unread(variables::ENVIRONMENT.into())
        && repositories.iter().flat_map(Repository::addresses).any(|url| variables::unresolved(url).is_some())
    {
        calls.push(Call::run(5, variables::ENVIRONMENT, "repo_environment"));
    }
    calls
}

fn merged_main(files: &[(&str, Sections)]) -> Section {
    files.iter().filter_map(|(_, sections)| sections.get("main").cloned()).flatten().collect()
}

fn folders(main: &Section, key: &str, default: &str) -> Vec<String> {
    let value = main.get(key).map_or(default, |entry| &entry.value);
    list(value).iter().map(|folder| folder.trim_end_matches('/').to_owned()).collect()
}

fn repository_folders(main: &Section, manager: Manager) -> Vec<String> {
    let default = match manager {
        Manager::Yum => "/etc/yum/repos.d /etc/yum.repos.d",
        Manager::Dnf5 => "/etc/yum.repos.d /etc/distro.repos.d /usr/share/dnf5/repos.d",
        _ => "/etc/distro.repos.d /etc/yum/repos.d /etc/yum.repos.d",
    };
    folders(main, "reposdir", default)
}

fn variable_folders(main: &Section, manager: Manager) -> Vec<String> {
    match manager {
        Manager::Yum => vec!["/etc/yum/vars".into()],
        Manager::Dnf5 => folders(main, "varsdir", "/usr/share/dnf5/vars.d /etc/dnf/vars"),
        _ => folders(main, "varsdir", "/etc/yum/vars /etc/dnf/vars"),
    }
}

/// The files of several folders in the order of their names; a later folder's file hides its namesake.
fn by_name<'a>(readings: &'a Readings, patterns: &[&str]) -> Fact<Vec<(&'a str, &'a str)>> {
    let mut files = BTreeMap::new();
    for pattern in patterns {
        files.extend(readings.files(pattern)?.into_iter().map(|file| (file_name(file.0), file)));
    }
    Ok(files.into_values().collect())
}

struct Reader {
    manager: Manager,
    config: Config,
    /// Repository -> the file that defines it.
    origins: HashMap<String, String>,
    /// The ids that the installer enables for a run of the manager, whatever their files say.
    enabled: Vec<String>,
}

impl Reader {
    fn new(manager: Manager) -> Self {
        let config = Config {
            repositories: Vec::new(),
            disabled: Vec::new(),
            problems: Vec::new(),
            folders: Vec::new(),
            main: Options::new(),
            variables: Variables::none(manager),
            has_includes: false,
            own_proxy: None,
        };
        Self { manager, config, origins: HashMap::new(), enabled: Vec::new() }
    }

    fn note(&mut self, is_fatal: bool, file: &str, fault: Fault) {
        self.config.problems.push(Problem { is_fatal, file: file.to_owned(), fault });
    }

    fn parse_main<'a>(&mut self, readings: &'a Readings) -> Fact<Vec<(&'a str, Sections)>> {
        let mut files = if self.manager == Manager::Dnf5 { by_name(readings, &DNF5_DROP_INS)? } else { Vec::new() };
        let path = main_file(readings, self.manager)?;
        match readings.file(path)? {
            Some(text) => files.push((path, text)),
            None if self.manager == Manager::Yum => self.note(true, path, Fault::NoMainFile),
            None => {}
        }
        Ok(files.into_iter().map(|(path, text)| (path, self.parse(path, text, true))).collect())
    }

    fn parse(&mut self, path: &str, text: &str, is_fatal: bool) -> Sections {
        let sections = ini::parse(text, self.manager).unwrap_or_else(|(line, why)| {
            self.note(is_fatal, path, Fault::Syntax { line, why });
            Sections::new()
        });
        self.config.has_includes |=
            self.manager == Manager::Yum && sections.get("main").is_some_and(|main| main.contains_key("include"));
        sections
    }

    /// `None` when the manager drops the whole section.
    fn options(&mut self, path: &str, section: &Section, variables: &Variables) -> Option<Options> {
        let (manager, mut options) = (self.manager, Options::new());
        for (key, entry) in section {
            let key = if key == "pkg_gpgcheck" && manager == Manager::Dnf5 { "gpgcheck" } else { key.as_str() };
            let (value, line) = (variables.expand(&entry.value), entry.line);
            remember_credentials(key, &value);
            let is_known = key == "name" || BOOLEANS.contains(&key) || ADDRESSES.contains(&key);
            if manager == Manager::Dnf && is_known && value.contains('\u{FFFD}') {
                self.note(true, path, Fault::NotUtf8 { line, key: key.to_owned() });
            }
            let fault = match key {
                _ if BOOLEANS.contains(&key) && boolean(&value, manager).is_none() => {
                    Fault::NotBoolean { line, key: key.to_owned() }
                }
                _ if ADDRESSES.contains(&key) && manager == Manager::Yum && !are_urls(&value) => {
                    Fault::NotUrl { line, key: key.to_owned() }
                }
                _ => {
                    options.insert(key.to_owned(), value);
                    continue;
                }
            };
            self.note(false, path, fault);
            if manager == Manager::Yum {
                return None;
            }
        }
        Some(options)
    }

    fn add(
        &mut self,
        path: &str,
        name: &str,
        section: &Section,
        variables: &Variables,
        overrides: &[(WildMatch, Options)],
    ) {
        let (manager, id) = (self.manager, variables.expand(name));
        if !id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c)) {
            return self.note(manager == Manager::Dnf5, path, Fault::InvalidId { id });
        }
        let Some(own) = self.options(path, section, variables) else { return };
        if let Some(first_file) = self.origins.get(&id).cloned() {
            return self.note(false, path, Fault::DuplicateId { id, first_file });
        }
        self.origins.insert(id.clone(), path.to_owned());
        let mut options = self.config.main.clone();
        options.retain(|key, _| {
            !ADDRESSES.contains(&key.as_str()) && (manager != Manager::Yum || key != "skip_if_unavailable")
        });
        let inherits_proxy = !own.contains_key("proxy");
        options.extend(own);
        options.extend(overrides.iter().filter(|(ids, _)| ids.matches(&id)).flat_map(|(_, options)| options.clone()));
        let repository = Repository { inherits_proxy, ..Repository::new(id, name, path, options) };
        if repository.flag("enabled") == Some(false) && !self.enabled.contains(&repository.id) {
            self.config.disabled.push(repository.id);
        } else if repository.addresses().next().is_some() {
            self.config.repositories.push(repository);
        } else if !self.config.has_includes {
            self.note(!repository.is_optional(), path, Fault::NoAddress(repository.into()));
        }
    }
}

fn are_urls(value: &str) -> bool {
    list(value)
        .iter()
        .all(|url| ["http:", "https:", "ftp:", "file:", "glob:"].iter().any(|scheme| url.starts_with(scheme)))
}

/// A password may come from a variable's file, where nothing marks it as one.
fn remember_credentials(key: &str, value: &str) {
    if key.ends_with("password") {
        secret::remember(value);
    } else if value.contains('@') {
        for url in list(value).iter().filter_map(|url| url::Url::parse(url).ok()) {
            secret::remember(url.password().unwrap_or_default());
        }
    }
}
