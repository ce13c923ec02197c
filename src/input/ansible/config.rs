//! `ansible.cfg`, and the environment variables that override it.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex};

use crate::input::notes::{Fault, Remark, Remarks};
use crate::input::text::{Decoded, expand_home};
use crate::input::{compiled, text};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| compiled(r"\$([A-Za-z0-9_]+)|\$\{([^}]*)\}"));

/// The default is no file.
#[derive(Clone, Default)]
pub struct AnsibleConfig {
    pub(super) file: Option<PathBuf>,
    pub(super) remarks: Remarks,
    settings: HashMap<(String, String), String>,
}

impl AnsibleConfig {
    /// Reads the file that Ansible would read, if there is one.
    pub fn find() -> Result<Self> {
        let named = std::env::var("ANSIBLE_CONFIG").ok().filter(|path| !path.is_empty()).map(|path| expand(&path));
        let named = named.map(|path| if path.is_dir() { path.join("ansible.cfg") } else { path });
        let is_private = Path::new(".").metadata().is_ok_and(|about| about.permissions().mode() & 0o002 == 0);
        let here = is_private.then(|| PathBuf::from("ansible.cfg"));
        let places = [named, here, Some(expand("~/.ansible.cfg")), Some("/etc/ansible/ansible.cfg".into())];
        let found = places.into_iter().flatten().find(|path| path.is_file() && std::fs::File::open(path).is_ok());
        found.map_or_else(|| Ok(Self::default()), |path| Self::read(&path))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let parsed = text::decode(&text::read(&path)?).and_then(|file| Self::parse(&file));
        let config = parsed.map_err(|fault| fault.in_file(&path.display().to_string()))?;
        Ok(Self { file: Some(path), ..config })
    }

    /// The dialect of Python's `configparser`, with `;` as the only comment after a value.
    pub(super) fn parse(file: &Decoded) -> Result<Self, Fault> {
        let mut config = Self { remarks: file.remarks_on_marks(), ..Self::default() };
        let mut section: Option<&str> = None;
        let mut open_setting: Option<((String, String), usize)> = None;
        for (number, line) in (1..).zip(file.text.lines()) {
            let comment = line.match_indices(';').find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
            let content = line[..comment.map_or(line.len(), |(at, _)| at)].trim();
            let indent = line.len() - line.trim_start().len();
            if content.is_empty() || content.starts_with(['#', ';']) {
                continue;
            }
            if let Some((name, _)) = open_setting.as_ref().filter(|(_, outer)| indent > *outer) {
                config.settings.entry(name.clone()).or_default().extend(["\n", content]);
            } else if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                (section, open_setting) = (Some(name), None);
            } else {
                let section =
                    section.ok_or_else(|| Fault::new(number, "a setting comes before the first [section]"))?;
                let (key, value) =
                    content.split_once(['=', ':']).ok_or_else(|| Fault::new(number, "expected name = value"))?;
                let name = (section.to_owned(), key.trim().to_lowercase());
                if config.settings.insert(name.clone(), value.trim().to_owned()).is_some() {
                    let cause = format!("{} is set twice in [{section}], which Ansible refuses", name.1);
                    config.remarks.push((number, Remark::fatal(cause, "remove one of the two")));
                }
                open_setting = Some((name, indent));
            }
        }
        Ok(config)
    }

    /// The first of the environment variables that is set, or else the file's setting.
    pub fn get(&self, section: &str, key: &str, env: &[&str]) -> Option<String> {
        self.get_with_base(section, key, env).map(|(value, _)| value)
    }

    /// A path, with `~` and `$NAME` expanded. One from the file is relative to the file.
    pub fn get_path(&self, section: &str, key: &str, env: &[&str]) -> Option<PathBuf> {
        let (value, base) = self.get_with_base(section, key, env)?;
        (!value.is_empty()).then(|| base.join(expand(&value)))
    }

    /// A comma-separated list of paths.
    pub(super) fn get_paths(&self, section: &str, key: &str, env: &[&str]) -> Vec<PathBuf> {
        let Some((value, base)) = self.get_with_base(section, key, env) else { return Vec::new() };
        items(&value).map(|item| base.join(expand(item))).collect()
    }

    pub(super) fn get_list(&self, section: &str, key: &str, env: &[&str]) -> Option<Vec<String>> {
        self.get(section, key, env).map(|value| items(&value).map(String::from).collect())
    }

    fn get_with_base(&self, section: &str, key: &str, env: &[&str]) -> Option<(String, &Path)> {
        if let Some(value) = env.iter().find_map(|name| std::env::var(name).ok()) {
            return Some((value, Path::new("")));
        }
        let value =
            [section, "DEFAULT"].iter().find_map(|section| self.settings.get(&(section.to_string(), key.into())));
        let base = self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        Some((unquote(value?.trim()).to_owned(), base))
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(|item| unquote(item.trim())).filter(|item| !item.is_empty())
}

pub fn unquote(text: &str) -> &str {
    ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text)
}

/// Expands environment variables, `{{CWD}}` and a leading `~` or `~user`.
pub fn expand(path: &str) -> PathBuf {
    let path = path.replace("{{CWD}}", &std::env::current_dir().unwrap_or_default().to_string_lossy());
    let path = VARIABLE.replace_all(&path, |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        std::env::var(name).unwrap_or_else(|_| found[0].to_owned())
    });
    expand_home(&path)
}
