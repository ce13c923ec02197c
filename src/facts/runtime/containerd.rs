//! containerd's `config.toml` with its imports, in versions 1 to 4.

use toml::{Table, Value};

use super::{Kind, Runtime};
use crate::facts::Readings;
use crate::facts::system::processes::flag;
use crate::model::{Fact, Id, Missing, msg};

pub const CONFIG_TOML: &str = "/etc/containerd/config.toml";

const SHORT_CRI: &str = "cri";
pub const CRI: &str = "io.containerd.grpc.v1.cri";
/// containerd 2 divides the CRI plugin's settings between these two.
const CRI_IMAGES: &str = "io.containerd.cri.v1.images";
const CRI_RUNTIME: &str = "io.containerd.cri.v1.runtime";

/// The main file, or one that it imports.
#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub path: String,
    pub text: String,
    /// Its content, or the line and the reason why it is no TOML.
    pub table: Result<Table, (usize, String)>,
    /// Absolute paths or patterns.
    imports: Vec<String>,
}

impl ConfigFile {
    fn parse(path: &str, text: &str, containerd: &Runtime) -> Self {
        let table = text.parse::<Table>().map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            (before.filter(|byte| *byte == b'\n').count() + 1, error.message().replace('\n', ": "))
        });
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let absolute = |import: &str| match import.trim_start_matches("./") {
            _ if import.starts_with('/') => import.to_owned(),
            // Older releases expand a pattern in their working folder, which for a service is the root.
            pattern if pattern.contains('*') && containerd.lacks_backport(29, 16) => format!("/{pattern}"),
            relative => format!("{folder}/{relative}"),
        };
        let list = table.as_ref().ok().and_then(|table| table.get("imports")?.as_array());
        let imports = list.into_iter().flatten().filter_map(Value::as_str).map(absolute).collect();
        Self { path: path.to_owned(), text: text.to_owned(), table, imports }
    }

    pub fn version(&self) -> Option<i64> {
        version_of(self.table.as_ref().ok()?)
    }

    /// The entries of a list outside the plugins, such as `disabled_plugins`.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = &str> + use<'_> {
        let list = self.table.as_ref().ok().and_then(|table| table.get(key)?.as_array());
        list.into_iter().flatten().filter_map(Value::as_str)
    }

    /// The files that it imports by name, and that do not exist.
    pub fn absent_imports(&self, readings: &Readings) -> Fact<Vec<&str>> {
        let mut absent = Vec::new();
        for import in self.imports.iter().filter(|import| !import.contains('*')) {
            absent.extend((!readings.exists(import)?).then_some(import.as_str()));
        }
        Ok(absent)
    }
}

fn version_of(table: &Table) -> Option<i64> {
    table.get("version")?.as_integer()
}

/// What a release does with the sections of older formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reader {
    /// Before 2.0: reads the one section that the format names.
    Original,
    /// 2.0 to 2.2: translates them after merging the files, and only if the result is of version 2.
    TranslatesWhole,
    /// From 2.3: translates each file that is older than version 4.
    TranslatesEach,
    NotInstalled,
}

#[derive(Clone, Debug)]
pub struct ContainerdConfig {
    pub path: String,
    /// The main file and then its imports; empty when there is no configuration.
    pub files: Vec<ConfigFile>,
    arguments: Vec<String>,
    /// Missing with the version, which only the settings of plugins depend on.
    reader: Fact<Reader>,
}

pub(super) fn config_path(containerd: &Runtime) -> Fact<String> {
    Ok(flag(&containerd.arguments()?, &["config", "c"]).unwrap_or(CONFIG_TOML).to_owned())
}

/// The files that can be reached from `path`, and the first reason why others could not be read.
fn load(containerd: &Runtime, path: &str) -> (Vec<ConfigFile>, Option<Missing>) {
    let readings = containerd.readings;
    let mut files: Vec<ConfigFile> = match readings.file(path) {
        Ok(text) => text.map(|text| ConfigFile::parse(path, text, containerd)).into_iter().collect(),
        Err(missing) => return (Vec::new(), Some(missing)),
    };
    let (mut next, mut unread) = (0, None);
    while let Some(imports) = files.get(next).map(|file| file.imports.clone()) {
        for pattern in imports {
            let matches = readings.files(&pattern).map_err(|missing| unread = Some(missing)).unwrap_or_default();
            for (path, text) in matches {
                if files.iter().all(|file| file.path != path) {
                    files.push(ConfigFile::parse(path, text, containerd));
                }
            }
        }
        next += 1;
    }
    (files, unread)
}

/// Those that have been read so far.
pub(super) fn config_files(containerd: &Runtime) -> Vec<ConfigFile> {
    config_path(containerd).map(|path| load(containerd, &path).0).unwrap_or_default()
}

pub(super) fn import_patterns(containerd: &Runtime) -> Vec<String> {
    config_files(containerd).into_iter().flat_map(|file| file.imports).collect()
}

impl ContainerdConfig {
    /// It works when containerd is not installed, too.
    pub fn read(readings: &Readings) -> Fact<Self> {
        let containerd = Runtime::read(readings, Kind::Containerd)?;
        let path = config_path(&containerd)?;
        let (files, unread) = load(&containerd, &path);
        let reader = containerd.working_version().map(|version| match version {
            None => Reader::NotInstalled,
            _ if containerd.is_before(&[2]) => Reader::Original,
            _ if containerd.is_before(&[2, 3]) => Reader::TranslatesWhole,
            _ => Reader::TranslatesEach,
        });
        unread.map_or(Ok(Self { path, files, arguments: containerd.arguments()?, reader }), Err)
    }

    /// The files' contents, the one that wins first. A broken file is put down to `docker.config`.
    fn tables(&self) -> Fact<Vec<&Table>> {
        let broken =
            |path: &String| Missing::new(msg!("{path} is not valid TOML", path)).explained_by(Id::DockerConfig);
        self.files.iter().rev().map(|file| file.table.as_ref().map_err(|_| broken(&file.path))).collect()
    }

    /// The format's version: the last that a file names, else 1.
    pub fn version(&self) -> Fact<i64> {
        Ok(self.tables()?.into_iter().find_map(version_of).unwrap_or(1))
    }

    /// A setting outside the plugins, such as `["grpc", "address"]`.
    pub fn get(&self, path: &[&str]) -> Fact<Option<&Value>> {
        Ok(self.tables()?.into_iter().find_map(|table| descend(table, path)))
    }

    /// A setting of the CRI plugin by its path in version 2, such as `["registry", "config_path"]`,
    /// `["sandbox_image"]` or `["containerd", "snapshotter"]`, wherever this file's version keeps it.
    pub fn cri(&self, path: &[&str]) -> Fact<Option<&Value>> {
        let is_about_unpacking =
            matches!(path, ["containerd", "snapshotter" | "discard_unpacked_layers" | "disable_snapshot_annotations"]);
        let moved = match path {
            ["sandbox_image"] => (CRI_IMAGES, &["pinned_images", "sandbox"][..]),
            _ if is_about_unpacking => (CRI_IMAGES, &path[1..]),
            ["registry" | "max_concurrent_downloads" | "image_pull_with_sync_fs", ..] => (CRI_IMAGES, path),
            _ => (CRI_RUNTIME, path),
        };
        // The translation overlooks those in a section that has no runtimes.
        let needs_runtimes = is_about_unpacking && self.reader != Ok(Reader::NotInstalled);
        for table in self.tables()? {
            for name in self.sections_read(table)? {
                let Some(section) = descend(table, &["plugins", name]).and_then(Value::as_table) else { continue };
                let value = match name {
                    // An import that names a plugin replaces all of that plugin's settings.
                    _ if self.reader == Ok(Reader::Original) => return Ok(descend(section, path)),
                    CRI_IMAGES | CRI_RUNTIME => descend(section, moved.1).filter(|_| name == moved.0),
                    _ if needs_runtimes && descend(section, &["containerd", "runtimes"]).is_none() => None,
                    _ => descend(section, path),
                };
                if value.is_some() {
                    return Ok(value);
                }
            }
        }
        Ok(None)
    }

    /// The names under which this release looks for the CRI plugin's settings in one file.
    fn sections_read(&self, table: &Table) -> Fact<Vec<&'static str>> {
        let (whole, own) = (self.version()?, version_of(table).unwrap_or(1));
        let translates = match self.reader.clone()? {
            Reader::Original => return Ok(vec![if whole <= 1 { SHORT_CRI } else { CRI }]),
            Reader::TranslatesWhole => self.tables()?.into_iter().filter_map(version_of).find(|n| *n > 1) == Some(2),
            Reader::TranslatesEach => own <= 3,
            Reader::NotInstalled => own <= 2,
        };
        let old = [(CRI, translates), (SHORT_CRI, translates && own <= 1)];
        Ok(old
            .into_iter()
            .filter(|(_, is_read)| *is_read)
            .map(|(name, _)| name)
            .chain([CRI_IMAGES, CRI_RUNTIME])
            .collect())
    }

    /// The first file that has settings of the CRI plugin which this release passes over, and their section.
    pub fn ignored_section(&self) -> Fact<Option<(&str, &'static str)>> {
        for (table, file) in self.tables()?.into_iter().rev().zip(&self.files) {
            let read = self.sections_read(table)?;
            let has_settings = |name: &&str| {
                let keys = ["containerd", "registry", "sandbox_image", "pinned_images", "snapshotter"];
                keys.iter().any(|key| descend(table, &["plugins", name, key]).is_some())
            };
            let mut unread = [SHORT_CRI, CRI, CRI_IMAGES, CRI_RUNTIME].into_iter().filter(|name| !read.contains(name));
            if let Some(name) = unread.find(has_settings) {
                return Ok(Some((&file.path, name)));
            }
        }
        Ok(None)
    }

    /// As `cri`, for text that is not empty.
    pub fn cri_text(&self, path: &[&str]) -> Fact<Option<&str>> {
        Ok(self.cri(path)?.and_then(Value::as_str).filter(|text| !text.is_empty()))
    }

    /// From 2.1 the CRI plugin leaves pulls to the transfer service, unless a setting needs its own code.
    pub fn pulls_by_itself(&self) -> Fact<bool> {
        let is = |path: &[&str], value: bool| self.cri(path).map(|own| own.and_then(Value::as_bool) == Some(value));
        let mut has_tables = false;
        for name in ["mirrors", "configs", "auths"] {
            has_tables |= self.cri(&["registry", name])?.and_then(Value::as_table).is_some_and(|own| !own.is_empty());
        }
        Ok(has_tables
            || self.get(&["plugins", CRI_IMAGES, "use_local_image_pull"])? == Some(&Value::Boolean(true))
            || self.cri(&["max_concurrent_downloads"])?.and_then(Value::as_integer).is_some_and(|count| count != 3)
            || is(&["image_pull_with_sync_fs"], true)?
            || is(&["containerd", "discard_unpacked_layers"], true)?
            || is(&["containerd", "disable_snapshot_annotations"], false)?)
    }

    /// The data folder, if a flag or a file names one.
    pub fn root(&self) -> Fact<Option<&str>> {
        let of_file = self.get(&["root"])?.and_then(Value::as_str);
        Ok(flag(&self.arguments, &["root"]).or(of_file).filter(|root| !root.is_empty()))
    }

    pub fn socket(&self) -> Fact<&str> {
        let of_plugin = self.get(&["plugins", "io.containerd.server.v1.grpc", "address"])?;
        let named = of_plugin.filter(|_| self.reader == Ok(Reader::TranslatesEach)).or(self.get(&["grpc", "address"])?);
        let of_file = named.and_then(Value::as_str).filter(|path| !path.is_empty());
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
        assert_eq!(sandbox(&node("1.7.24")), None);
        assert_eq!(sandbox(&node("2.1.0")).as_deref(), Some("p"));
    }

    #[test]
    fn plugins_cannot_be_read_without_the_version() {
        let readings = Readings::without_runtimes().with_runtime(Kind::Containerd, "").with_file(CONFIG_TOML, "");
        let missing = ContainerdConfig::read(&readings).unwrap().cri(&["sandbox_image"]).unwrap_err();
        assert_eq!(missing.blocker, Some(Id::DockerDaemon));
    }

    /// containerd 2.3.4 was seen to listen there.
    #[test]
    fn version_4_keeps_the_socket_in_a_plugin() {
        let text = "version = 4\n[plugins.'io.containerd.server.v1.grpc']\naddress = '/run/c/c.sock'";
        let readings =
            Readings::without_runtimes().with_runtime(Kind::Containerd, "2.3.4").with_file(CONFIG_TOML, text);
        assert_eq!(ContainerdConfig::read(&readings).unwrap().socket(), Ok("/run/c/c.sock"));
    }
}
