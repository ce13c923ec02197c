//! containerd's `config.toml` with its imports, in versions 1 to 3.

use toml::{Table, Value};

use super::{Kind, Runtime};
use crate::facts::processes::flag;
use crate::facts::{Fact, Missing, Readings};

pub const CONFIG_TOML: &str = "/etc/containerd/config.toml";

#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub path: String,
    /// Its content, or the line and the reason why it is no TOML.
    pub table: Result<Table, (usize, String)>,
}

impl ConfigFile {
    fn parse(path: &str, text: &str) -> Self {
        let table = text.parse().map_err(|error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            (before.filter(|byte| *byte == b'\n').count() + 1, error.message().replace('\n', ": "))
        });
        Self { path: path.to_owned(), table }
    }

    /// Its imports, as absolute paths or patterns.
    pub fn imports(&self) -> Vec<String> {
        let folder = self.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let list = self.table.as_ref().ok().and_then(|table| table.get("imports")?.as_array());
        let absolute = |path: &str| match path.starts_with('/') {
            true => path.to_owned(),
            false => format!("{folder}/{}", path.trim_start_matches("./")),
        };
        list.into_iter().flatten().filter_map(Value::as_str).map(absolute).collect()
    }
}

#[derive(Clone, Debug)]
pub struct ContainerdConfig {
    pub path: String,
    /// The main file and then its imports; empty when there is no configuration.
    pub files: Vec<ConfigFile>,
    arguments: Vec<String>,
    is_before_2: bool,
}

pub(super) fn config_path(containerd: &Runtime) -> Fact<String> {
    Ok(flag(&containerd.arguments()?, &["config", "c"]).unwrap_or(CONFIG_TOML).to_owned())
}

/// The files that can be reached from `path`, and the first reason why others could not be read.
fn load(readings: &Readings, path: &str) -> (Vec<ConfigFile>, Option<Missing>) {
    let mut files: Vec<ConfigFile> = match readings.file(path) {
        Ok(text) => text.map(|text| ConfigFile::parse(path, text)).into_iter().collect(),
        Err(missing) => return (Vec::new(), Some(missing)),
    };
    let (mut next, mut unread) = (0, None);
    while let Some(imports) = files.get(next).map(ConfigFile::imports) {
        for pattern in imports {
            let matches = readings.files(&pattern).map_err(|missing| unread = Some(missing)).unwrap_or_default();
            for (path, text) in matches {
                if files.iter().all(|file| file.path != path) {
                    files.push(ConfigFile::parse(path, text));
                }
            }
        }
        next += 1;
    }
    (files, unread)
}

pub(super) fn import_patterns(containerd: &Runtime) -> Vec<String> {
    let files = config_path(containerd).map(|path| load(containerd.readings, &path).0).unwrap_or_default();
    files.iter().flat_map(ConfigFile::imports).collect()
}

impl ContainerdConfig {
    /// It works when containerd is not installed, too.
    pub fn read(readings: &Readings) -> Fact<Self> {
        let containerd = Runtime::read(readings, Kind::Containerd)?;
        let path = config_path(&containerd)?;
        let (files, unread) = load(readings, &path);
        let is_before_2 = containerd.version().ok().flatten().is_some_and(|text| text.starts_with("1."));
        unread.map_or(Ok(Self { path, files, arguments: containerd.arguments()?, is_before_2 }), Err)
    }

    /// The files' contents, the one that wins first. A broken file is put down to `docker.config`.
    fn tables(&self) -> Fact<Vec<&Table>> {
        let broken = |path| Missing::blocked_by("docker.config", format!("{path} is not valid TOML"));
        self.files.iter().rev().map(|file| file.table.as_ref().map_err(|_| broken(&file.path))).collect()
    }

    /// The format's version; a file that names none is of version 1.
    pub fn version(&self) -> Fact<i64> {
        Ok(self.tables()?.last().and_then(|table| table.get("version")?.as_integer()).unwrap_or(1))
    }

    /// A setting outside the plugins, such as `["grpc", "address"]`.
    pub fn get(&self, path: &[&str]) -> Fact<Option<&Value>> {
        Ok(self.tables()?.into_iter().find_map(|table| descend(table, path)))
    }

    /// A setting of the CRI plugin by its path in version 2, such as `["registry", "config_path"]`,
    /// `["sandbox_image"]` or `["containerd", "snapshotter"]`, wherever this file's version keeps it.
    pub fn cri(&self, path: &[&str]) -> Fact<Option<&Value>> {
        let (plugin, path) = match (self.version()?, path) {
            // containerd 2 takes the full name in a file of version 1 too.
            (..=1, _) if self.is_before_2 || self.get(&["plugins", "cri"])?.is_some() => ("cri", path),
            (..=2, _) => ("io.containerd.grpc.v1.cri", path),
            (_, ["sandbox_image"]) => ("io.containerd.cri.v1.images", &["pinned_images", "sandbox"][..]),
            (_, ["containerd", "snapshotter"]) => ("io.containerd.cri.v1.images", &path[1..]),
            (_, ["registry", ..]) => ("io.containerd.cri.v1.images", path),
            _ => ("io.containerd.cri.v1.runtime", path),
        };
        let sections = self.tables()?.into_iter().filter_map(|table| descend(table, &["plugins", plugin])?.as_table());
        // Before 2.0, an import that names a plugin replaces all of that plugin's settings.
        let mut in_force = sections.take(if self.is_before_2 { 1 } else { usize::MAX });
        Ok(in_force.find_map(|section| descend(section, path)))
    }

    /// As `cri`, for text that is not empty.
    pub fn cri_text(&self, path: &[&str]) -> Fact<Option<&str>> {
        Ok(self.cri(path)?.and_then(Value::as_str).filter(|text| !text.is_empty()))
    }

    /// The data folder, if a flag or a file names one.
    pub fn root(&self) -> Fact<Option<&str>> {
        let of_file = self.get(&["root"])?.and_then(Value::as_str);
        Ok(flag(&self.arguments, &["root"]).or(of_file).filter(|root| !root.is_empty()))
    }

    pub fn socket(&self) -> Fact<&str> {
        let of_file = self.get(&["grpc", "address"])?.and_then(Value::as_str).filter(|path| !path.is_empty());
        Ok(flag(&self.arguments, &["address", "a"]).or(of_file).unwrap_or("/run/containerd/containerd.sock"))
    }
}

fn descend<'a>(table: &'a Table, path: &[&str]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(table.get(*first)?, |value, key| value.get(*key))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sandbox(readings: &Readings) -> Option<String> {
        ContainerdConfig::read(readings).unwrap().cri_text(&["sandbox_image"]).unwrap().map(String::from)
    }

    #[test]
    fn each_version_keeps_the_pause_image_elsewhere() {
        for text in [
            "[plugins.cri]\nsandbox_image = 'p'",
            "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = 'p'",
            "version = 3\n[plugins.'io.containerd.cri.v1.images'.pinned_images]\nsandbox = 'p'",
        ] {
            assert_eq!(sandbox(&Readings::without_runtimes().with_file(CONFIG_TOML, text)).as_deref(), Some("p"));
        }
    }

    #[test]
    fn an_import_replaces_a_whole_plugin_before_containerd_2() {
        let section = "[plugins.'io.containerd.grpc.v1.cri']";
        let node = |version| {
            Readings::without_runtimes()
                .with_runtime(Kind::Containerd, version)
                .with_file(CONFIG_TOML, &format!("version = 2\nimports = ['d/*']\n{section}\nsandbox_image = 'p'"))
                .with_files("/etc/containerd/d/*", &[("/etc/containerd/d/a", &format!("{section}\nother = 1"))])
        };
        assert_eq!(sandbox(&node("1.7.2")), None);
        assert_eq!(sandbox(&node("2.1.0")).as_deref(), Some("p"));
    }
}
