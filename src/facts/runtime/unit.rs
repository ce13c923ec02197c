//! A systemd service as its files define it, so that it can be judged while it is stopped.

use std::borrow::Cow;
use std::collections::BTreeMap;

use regex::{Captures, regex};

use crate::facts::Call;
use crate::facts::Readings;
use crate::model::Fact;
use crate::util::location::file_name;

/// The first wins.
const FOLDERS: [&str; 5] = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unit {
    /// The unit file, then its drop-ins in the order in which they apply.
    pub files: Vec<String>,
    pub masked: bool,
    pub program: Option<String>,
    /// Each `ExecStart=` in force, with the file that holds it. systemd refuses a daemon that has two.
    pub starts: Vec<(String, String)>,
    /// Paths or patterns.
    pub environment_files: Vec<String>,
    /// Those of them that are not marked optional with `-`.
    required_files: Vec<String>,
    variables: BTreeMap<String, String>,
}

pub fn paths(service: &str) -> impl Iterator<Item = String> {
    FOLDERS.iter().map(move |folder| format!("{folder}/systemd/system/{service}.service"))
}

pub(super) fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

impl Unit {
    /// `None` when there is neither a unit file nor a drop-in.
    pub fn read(readings: &Readings, service: &str) -> Fact<Option<Self>> {
        let mut main = None;
        let mut drop_ins = BTreeMap::new();
        for path in paths(service) {
            for (path, text) in readings.files(&format!("{path}.d/*.conf"))? {
                drop_ins.entry(file_name(path)).or_insert((path.to_owned(), text));
            }
            if main.is_none() {
                main = readings.file(&path)?.map(|text| (path, text));
            }
        }
        let mut unit =
            Self { masked: main.as_ref().is_some_and(|(_, text)| text.trim().is_empty()), ..Self::default() };
        for (path, text) in main.into_iter().chain(drop_ins.into_values()) {
            unit.apply(&path, text);
            unit.files.push(path);
        }
        let first_word = unit.starts.last().and_then(|(_, line)| words(line).into_iter().next());
        unit.program = first_word.map(|word| word.trim_start_matches(['-', '@', '+', '!', ':']).to_owned());
        Ok((!unit.files.is_empty()).then_some(unit))
    }

    fn apply(&mut self, path: &str, text: &str) {
        let mut in_service = false;
        for line in joined_lines(text) {
            if line.starts_with('[') {
                in_service = line == "[Service]";
            }
            let Some((key, value)) = line.split_once('=').filter(|_| in_service) else { continue };
            match (key.trim(), value.trim()) {
                ("ExecStart", "") => self.starts.clear(),
                ("ExecStart", command) => self.starts.push((path.to_owned(), command.to_owned())),
                ("Environment", "") => self.variables.clear(),
                ("Environment", list) => {
                    let assignments = words(&list.replace("%%", "%"));
                    let pairs = assignments.iter().filter_map(|word| word.split_once('='));
                    self.variables.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
                }
                ("EnvironmentFile", "") => (self.environment_files, self.required_files) = Default::default(),
                ("EnvironmentFile", file) => {
                    self.environment_files.push(file.trim_start_matches('-').to_owned());
                    self.required_files.extend(file.starts_with('/').then(|| file.to_owned()));
                }
                _ => {}
            }
        }
    }

    /// The environment files without which systemd does not start the service, and that do not exist.
    pub fn absent_files(&self, readings: &Readings) -> Fact<Vec<&str>> {
        let mut absent = Vec::new();
        for path in self.required_files.iter().filter(|path| !is_pattern(path)) {
            absent.extend(readings.file(path)?.is_none().then_some(path.as_str()));
        }
        Ok(absent)
    }

    /// `Environment=`, overridden by the environment files.
    pub fn environment(&self, readings: &Readings) -> Fact<BTreeMap<String, String>> {
        let mut variables = self.variables.clone();
        for path in &self.environment_files {
            if is_pattern(path) {
                variables.extend(readings.files(path)?.into_iter().flat_map(|(_, text)| assignments(text)));
            } else {
                variables.extend(readings.file(path)?.into_iter().flat_map(assignments));
            }
        }
        Ok(variables)
    }

    /// The words of `ExecStart=`. `$NAME` as a word is split; `${NAME}` is not.
    pub fn command(&self, readings: &Readings) -> Fact<Vec<String>> {
        let Some((_, line)) = self.starts.last() else { return Ok(Vec::new()) };
        let variables = self.environment(readings)?;
        let value = |name: &str| variables.get(name).cloned().unwrap_or_default();
        let expand = |word: String| match word.strip_prefix('$').filter(|name| !name.starts_with('{')) {
            Some(name) => words(&value(name)),
            None => vec![regex!(r"\$\{(\w+)\}").replace_all(&word, |found: &Captures| value(&found[1])).into_owned()],
        };
        Ok(words(line).into_iter().flat_map(expand).collect())
    }
}

pub fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(String::from).collect())
}

/// Lines without comments, continued after a backslash.
pub fn joined_lines(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut kept = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    std::iter::from_fn(move || {
        let mut line = Cow::from(kept.next()?);
        while let Some(start) = line.strip_suffix('\\') {
            line = format!("{start} {}", kept.next().unwrap_or_default()).into();
        }
        Some(if line.trim() == line { line } else { line.trim().to_owned().into() })
    })
}

/// The variables of an environment file. A quoted value may span lines.
pub fn assignments(text: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut lines = joined_lines(text);
    while let Some(line) = lines.next() {
        let Some((name, value)) = line.split_once('=') else { continue };
        let mut value = value.trim().to_owned();
        if let Some(quote) = value.chars().next().filter(|first| ['"', '\''].contains(first)) {
            while value.matches(quote).count() % 2 == 1
                && let Some(more) = lines.next()
            {
                value = format!("{value} {more}");
            }
            value = words(&value).join(" ");
        }
        found.push((name.trim().to_owned(), value));
    }
    found
}

/// The calls for those files of a service that have not been read.
pub fn calls(readings: &Readings, service: &str) -> Vec<Call> {
    let environment = Unit::read(readings, service).ok().flatten().map(|unit| unit.environment_files);
    let wanted =
        paths(service).flat_map(|path| [format!("{path}.d/*.conf"), path]).chain(environment.unwrap_or_default());
    let call = |path: String| {
        let (function, kind) = if is_pattern(&path) { ("files", "listing") } else { ("file", "file") };
        readings.raw(&format!("{kind}:{path}")).is_err().then(|| Call::new(function).arg(path))
    };
    wanted.filter_map(call).collect()
}

#[cfg(test)]
mod tests {
    use super::super::Kind;
    use super::*;

    const DROP_INS: &str = "/etc/systemd/system/docker.service.d/*.conf";

    #[test]
    fn variables_come_from_the_unit_and_then_from_its_files() {
        let lines = "Environment=\"A=-D\" B=old\nEnvironmentFile=-/e\nEnvironmentFile=-/gone\n\
                     ExecStart=/usr/bin/dockerd \\\n  $A $B \\\n# note\n  --label=${C} $UNSET";
        let readings = Readings::without_runtimes()
            .with_runtime_unit(Kind::Docker, lines)
            .with_file("/e", "# B=no\nB='-s\n  vfs'\nC=x y\n")
            .without_file("/gone");
        let command = Unit::read(&readings, "docker").unwrap().unwrap().command(&readings).unwrap();
        assert_eq!(command, ["/usr/bin/dockerd", "-D", "-s", "vfs", "--label=x y"]);
    }

    #[test]
    fn a_drop_in_replaces_the_command_only_after_an_empty_one() {
        let starts = |text| {
            let readings = Readings::without_runtimes()
                .with_runtime_unit(Kind::Docker, "ExecStart=/usr/bin/dockerd -H fd://")
                .with_files(DROP_INS, &[("/etc/systemd/system/docker.service.d/a.conf", text)]);
            Unit::read(&readings, "docker").unwrap().unwrap().starts.len()
        };
        assert_eq!(starts("[Service]\nExecStart=\nExecStart=/usr/bin/dockerd\n"), 1);
        assert_eq!(starts("[Service]\nExecStart=/usr/bin/dockerd\n"), 2);
    }
}
