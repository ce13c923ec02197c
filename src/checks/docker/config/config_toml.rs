//! `config.toml`, as each version of containerd reads it.

use toml::{Table, Value};

use super::{cri, edit, syntax_error, values};
use crate::facts::runtime::planned::{PlannedRuntime, Release};
use crate::facts::runtime::{CRI, ConfigFile, ContainerdConfig, Kind, Runtime};
use crate::model::{Fact, Finding, Findings, Message, causes, msg};

causes!(
    ConfigTomlByteOrderMark,
    ConfigTomlFormatTooNew,
    ConfigTomlImportMissing,
    ContainerdOptionInvalid,
    ContainerdPluginNameShort,
);

const TYPES: [(&str, &str); 8] = [
    ("version", "integer"),
    ("oom_score", "integer"),
    ("root", "string"),
    ("state", "string"),
    ("imports", "array"),
    ("disabled_plugins", "array"),
    ("required_plugins", "array"),
    ("plugins", "table"),
];

/// Without `serves_kubelet`, only what keeps the daemon from starting counts.
pub fn judge(planned: PlannedRuntime, serves_kubelet: bool) -> Fact<Findings> {
    let (config, release) = (ContainerdConfig::read(planned.readings)?, planned.release(Kind::Containerd)?);
    let containerd = planned.runtime(Kind::Containerd)?;
    let mut found = Findings::default();
    for file in &config.files {
        let table = match &file.table {
            Ok(table) => table,
            Err((line, why)) => return Ok(syntax_error(Kind::Containerd, &file.path, &file.text, *line, why).into()),
        };
        let loading = Loading { config: &config, file, table, release };
        found.add(loading.invalid_options());
        found.add(loading.short_names());
        found.add(loading.format_too_new(&containerd));
        if file.text.starts_with('\u{feff}') && (release.before(1, 5) || release.since(2, 0)) {
            let why = msg!("it starts with a byte order mark (BOM)");
            found.add(loading.refusal(Cause::ConfigTomlByteOrderMark, &file.path, why));
        }
        if !release.before(1, 5) {
            for import in file.absent_imports(planned.readings)? {
                let why = msg!("it imports {import}, which does not exist", import);
                found.add(loading.refusal(Cause::ConfigTomlImportMissing, import, why));
            }
        }
    }
    if serves_kubelet && found.is_empty() {
        found = cri::judge(planned, &config, release);
    }
    let path = &config.path;
    Ok(found.or_pass(match config.files.is_empty() {
        true => msg!("there is no {path}", path),
        false => msg!("{release} accepts {path}", release, path),
    }))
}

/// One release as it loads one file.
struct Loading<'a> {
    config: &'a ContainerdConfig,
    file: &'a ConfigFile,
    table: &'a Table,
    release: Release,
}

impl Loading<'_> {
    fn refusal(&self, cause: Cause, subject: &str, why: Message) -> Finding {
        let (release, path) = (self.release, &self.file.path);
        let message = msg!("{release} cannot use {path}: {why}", release, path, why);
        Finding::fail(cause, message, edit(Kind::Containerd, msg!("Correct that in {path}", path))).about(subject)
    }

    fn invalid_options(&self) -> Findings {
        let (table, mut found) = (self.table, Findings::default());
        let mut refuse = |key, why| found.add(self.refusal(Cause::ContainerdOptionInvalid, key, why));
        for (key, kind) in TYPES {
            if table.get(key).is_some_and(|value| value.type_str() != kind) {
                refuse(key, msg!("{key} must be of type {kind}", key, kind));
            }
        }
        let text = |key| table.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        if text("root").is_some() && text("root") == text("state") {
            refuse("state", msg!("root and state must be different folders"));
        }
        let level = table.get("debug").and_then(|debug| debug.get("level")?.as_str());
        if let Some(level) = level.filter(|level| !level.is_empty() && !values::is_log_level(level)) {
            refuse("debug.level", msg!("the log level \"{level}\" is not debug, info, warn, error or fatal", level));
        }
        found
    }

    /// containerd 2 translates each file of version 1 on its own, and lets a short name among the plugins pass.
    fn short_names(&self) -> Findings {
        let (file, is_old) = (self.file, self.release.before(2, 0));
        let version = if is_old { self.config.version().ok() } else { file.version() }.unwrap_or(1);
        let plugins = self.table.get("plugins").and_then(Value::as_table).filter(|_| is_old);
        let sections = plugins.into_iter().flat_map(Table::keys).map(String::as_str);
        let names = file.texts("disabled_plugins").chain(file.texts("required_plugins")).chain(sections);
        let refuse = |name| {
            let why = msg!(
                "version {version} wants a plugin's full name, like {cri}, and not \"{name}\"",
                version,
                cri = CRI,
                name
            );
            self.refusal(Cause::ContainerdPluginNameShort, name, why)
        };
        names.filter(|name| version > 1 && name.split('.').count() < if is_old { 4 } else { 2 }).map(refuse).collect()
    }

    fn format_too_new(&self, containerd: &Runtime) -> Option<Finding> {
        let (version, release) = (self.file.version()?, self.release);
        let refuse = |why| self.refusal(Cause::ConfigTomlFormatTooNew, &self.file.path, why);
        let of_main = self.config.files.first().and_then(ConfigFile::version);
        if let Some(older) = of_main.filter(|of_main| (1..version).contains(of_main) && release.since(2, 3)) {
            let main = &self.config.path;
            return Some(refuse(msg!(
                "its format is version {version}, newer than the {older} of {main}",
                version,
                older,
                main
            )));
        }
        let formats = [((2, 0), 2), ((2, 3), 3), ((2, 4), 4)];
        let (_, newest) = formats.into_iter().find(|((major, minor), _)| release.before(*major, *minor))?;
        let why =
            msg!("its format is version {version}, and the newest that it understands is {newest}", version, newest);
        // Earlier releases read any later version as version 2.
        (version > newest && !containerd.lacks_backport(32, 17)).then(|| refuse(why))
    }
}
