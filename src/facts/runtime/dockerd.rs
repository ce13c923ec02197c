//! dockerd's settings: its flags and `daemon.json`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Kind, Runtime};
use crate::facts::Readings;
use crate::model::{Fact, Id, Missing, msg};

pub const DAEMON_JSON: &str = "/etc/docker/daemon.json";

/// The flags whose key in `daemon.json` is not their own name.
const KEYS: [(&str, &str); 25] = [
    ("D", "debug"),
    ("G", "group"),
    ("H", "hosts"),
    ("b", "bridge"),
    ("g", "graph"),
    ("l", "log-level"),
    ("p", "pidfile"),
    ("s", "storage-driver"),
    ("add-runtime", "runtimes"),
    ("authorization-plugin", "authorization-plugins"),
    ("cdi-spec-dir", "cdi-spec-dirs"),
    ("cluster-store-opt", "cluster-store-opts"),
    ("default-address-pool", "default-address-pools"),
    ("default-network-opt", "default-network-opts"),
    ("default-ulimit", "default-ulimits"),
    ("dns-opt", "dns-opts"),
    ("exec-opt", "exec-opts"),
    ("feature", "features"),
    ("host", "hosts"),
    ("insecure-registry", "insecure-registries"),
    ("label", "labels"),
    ("log-opt", "log-opts"),
    ("node-generic-resource", "node-generic-resources"),
    ("registry-mirror", "registry-mirrors"),
    ("storage-opt", "storage-opts"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// As it was written, such as `-H`.
    pub name: String,
    /// Its name in `daemon.json`, such as `hosts`.
    pub key: String,
    /// `true` for a bare switch.
    pub value: String,
}

impl Flag {
    /// dockerd takes no operands, so a word that is no flag is the value of the flag before it.
    pub fn parse_all(arguments: &[String]) -> Vec<Self> {
        let mut flags = Vec::new();
        let mut words = arguments.iter().peekable();
        while let Some(word) = words.next() {
            let (name, attached) = match word.split_once('=') {
                Some((name, value)) if name.starts_with("--") || name.len() == 2 => (name, Some(value)),
                _ if word.starts_with("--") => (word.as_str(), None),
                _ => match word.split_at_checked(2) {
                    Some((name, value)) => (name, Some(value).filter(|value| !value.is_empty())),
                    None => continue,
                },
            };
            if !name.starts_with('-') {
                continue;
            }
            let value = attached.or_else(|| words.next_if(|next| !next.starts_with('-')).map(String::as_str));
            let bare = name.trim_start_matches('-');
            let key = KEYS.iter().find(|(flag, _)| *flag == bare).map_or(bare, |(_, key)| key);
            flags.push(Self { name: name.into(), key: key.into(), value: value.unwrap_or("true").into() });
        }
        flags
    }
}

#[derive(Clone, Debug)]
pub struct DaemonJson<'a> {
    pub path: String,
    /// `None` when there is no such file.
    pub text: Option<&'a str>,
    /// Its keys, or the line and the reason why it is no JSON object. A byte order mark and an empty file, which
    /// only some versions take, are let through here.
    pub keys: Result<Map<String, Value>, (usize, String)>,
}

impl<'a> DaemonJson<'a> {
    pub fn read(readings: &'a Readings, flags: &[Flag]) -> Fact<Self> {
        let path = config_path(flags);
        let text = readings.file(&path)?;
        // UTF-16 arrives with its mark replaced, and a NUL beside each ASCII character.
        let json = text.unwrap_or_default().trim_start_matches(['\u{feff}', '\u{fffd}']).replace('\0', "");
        let keys = if json.trim().is_empty() { Ok(Map::new()) } else { parse(&json) };
        Ok(Self { path, text, keys })
    }
}

/// Reads the first value only: older versions never look at what follows it.
fn parse(json: &str) -> Result<Map<String, Value>, (usize, String)> {
    let keys = Option::<Map<String, Value>>::deserialize(&mut serde_json::Deserializer::from_str(json));
    keys.map(Option::unwrap_or_default).map_err(|error| {
        let message = error.to_string();
        (error.line(), message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned())
    })
}

fn config_path(flags: &[Flag]) -> String {
    flags.iter().rfind(|flag| flag.key == "config-file").map_or(DAEMON_JSON, |flag| &flag.value).to_owned()
}

/// The files that the running daemon and the unit name.
pub(super) fn config_paths(docker: &Runtime) -> impl Iterator<Item = String> {
    let arguments = [docker.arguments().ok(), docker.unit_arguments().ok().flatten()];
    arguments.into_iter().flatten().map(|arguments| config_path(&Flag::parse_all(&arguments)))
}

#[derive(Clone, Debug)]
pub struct Dockerd<'a> {
    pub flags: Vec<Flag>,
    pub json: DaemonJson<'a>,
}

impl<'a> Dockerd<'a> {
    /// With the flags of the running daemon, else of its unit. It works when Docker is not installed, too.
    pub fn read(readings: &'a Readings) -> Fact<Self> {
        Self::with_arguments(readings, &Runtime::read(readings, Kind::Docker)?.arguments()?)
    }

    pub fn with_arguments(readings: &'a Readings, arguments: &[String]) -> Fact<Self> {
        let flags = Flag::parse_all(arguments);
        Ok(Self { json: DaemonJson::read(readings, &flags)?, flags })
    }

    /// The keys of `daemon.json`. A broken file is put down to `docker.config`.
    pub fn keys(&self) -> Fact<&Map<String, Value>> {
        let broken =
            |_| Missing::new(msg!("{path} is not valid JSON", path = self.json.path)).explained_by(Id::DockerConfig);
        self.json.keys.as_ref().map_err(broken)
    }

    /// What the flags and then the file give for a key of `daemon.json`, such as `insecure-registries`.
    pub fn values(&self, key: &str) -> Fact<Vec<&str>> {
        let of_flags = self.flags.iter().filter(|flag| flag.key == key).map(|flag| flag.value.as_str());
        let of_file = match self.keys()?.get(key) {
            Some(Value::Array(items)) => items.as_slice(),
            Some(value) => std::slice::from_ref(value),
            None => &[],
        };
        Ok(of_flags.chain(of_file.iter().filter_map(Value::as_str)).filter(|value| !value.is_empty()).collect())
    }

    pub fn value(&self, key: &str) -> Fact<Option<&str>> {
        Ok(self.values(key)?.pop())
    }

    /// The value of `name=value` in a list such as `exec-opts` or `storage-opts`.
    pub fn option(&self, key: &str, name: &str) -> Fact<Option<&str>> {
        let mut pairs = self.values(key)?.into_iter().filter_map(|option| option.split_once('='));
        Ok(pairs.rfind(|(own, _)| own.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_file_give_one_list() {
        let arguments = ["-Hfd://", "-s=vfs", "--debug", "--insecure-registry", "a:1", "--insecure-registry=b:2"];
        let readings = Readings::without_runtimes()
            .with_running_runtime(Kind::Docker, &arguments)
            .with_file(DAEMON_JSON, r#"{"insecure-registries": ["c:3"]}"#);
        let dockerd = Dockerd::read(&readings).unwrap();
        assert_eq!(dockerd.values("insecure-registries").unwrap(), ["a:1", "b:2", "c:3"]);
        assert_eq!((dockerd.value("hosts"), dockerd.value("storage-driver")), (Ok(Some("fd://")), Ok(Some("vfs"))));
    }

    #[test]
    fn a_broken_file_blocks_its_readers() {
        let readings = Readings::without_runtimes().with_file(DAEMON_JSON, "{\n\"debug\": true,\n}");
        let dockerd = Dockerd::read(&readings).unwrap();
        assert_eq!(dockerd.json.keys, Err((3, "trailing comma".to_owned())));
        assert_eq!(dockerd.value("data-root").unwrap_err().blocker, Some(Id::DockerConfig));
    }
}
