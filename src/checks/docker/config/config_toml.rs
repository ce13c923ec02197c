//! `config.toml`, as each version of containerd reads it.

use toml::{Table, Value};

use super::{edit, syntax_error, values};
use crate::checks::docker::live;
use crate::checks::docker::live::Answer;
use crate::facts::runtime::planned::{PlannedRuntime, Release};
use crate::facts::runtime::{CRI, ContainerdConfig, Kind, Runtime};
use crate::model::Fact;
use crate::verdict::Verdict;

/// Without `serves_kubelet`, only what keeps the daemon from starting counts.
pub fn judge(intent: PlannedRuntime, serves_kubelet: bool) -> Fact<Vec<Verdict>> {
    let (config, release) = (ContainerdConfig::read(intent.readings)?, intent.release(Kind::Containerd)?);
    let containerd = intent.runtime(Kind::Containerd)?;
    let mut verdicts = Vec::new();
    for file in &config.files {
        let text = intent.readings.required_file(&file.path)?;
        if let Err((line, cause)) = &file.table {
            return Ok(vec![syntax_error(Kind::Containerd, &file.path, text, *line, cause)]);
        }
        let mut faults: Vec<String> = file.table.iter().flat_map(|table| refusals(table, &config, release)).collect();
        faults.extend(file.version().and_then(|version| too_new(version, &config, &containerd, release)));
        if text.starts_with('\u{feff}') && (release.before(1, 5) || release.since(2, 0)) {
            faults.push("it starts with a byte order mark (BOM)".to_owned());
        }
        for import in file.imports.iter().filter(|import| !import.contains('*') && !release.before(1, 5)) {
            if !intent.readings.exists(import)? {
                faults.push(format!("it imports {import}, which does not exist"));
            }
        }
        let refuse = |why| {
            Verdict::fail(
                format!("{release} cannot use {}: {why}", file.path),
                edit(Kind::Containerd, &file.path, "Correct that"),
            )
        };
        verdicts.extend(faults.into_iter().map(refuse));
    }
    if serves_kubelet && verdicts.is_empty() {
        verdicts.extend(disabled_cri(intent, &config, release)?);
        let broken = |why| {
            Verdict::fail(
                format!("containerd's CRI plugin cannot work: {why}"),
                edit(Kind::Containerd, &config.path, "Correct that"),
            )
        };
        verdicts.extend(cri_faults(&config, release)?.into_iter().map(broken));
        verdicts.extend(ignored_section(&config, release)?);
        if release.before(1, 6) && intent.kubernetes_since(26) == Some(true) {
            let message = format!("{release} lacks the CRI v1 that Kubernetes needs from 1.26");
            verdicts.push(Verdict::fail(message, "# Install containerd 1.6 or later."));
        }
    }
    let path = &config.path;
    verdicts.push(Verdict::pass(if config.files.is_empty() {
        format!("there is no {path}")
    } else {
        format!("{release} accepts {path}")
    }));
    Ok(verdicts)
}

fn texts<'a>(table: &'a Table, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    table.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn refusals(table: &Table, config: &ContainerdConfig, release: Release) -> Vec<String> {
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
    let mistyped = TYPES.iter().filter(|(key, kind)| table.get(*key).is_some_and(|value| value.type_str() != *kind));
    let mut faults: Vec<String> = mistyped.map(|(key, kind)| format!("{key} must be of type {kind}")).collect();
    let own_version = table.get("version").and_then(Value::as_integer);
    let text = |key| table.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
    if text("root").is_some() && text("root") == text("state") {
        faults.push("root and state must be different folders".to_owned());
    }
    let level = table.get("debug").and_then(|debug| debug.get("level")?.as_str());
    if let Some(level) = level.filter(|level| !level.is_empty() && !values::is_log_level(level)) {
        faults.push(format!("the log level {level:?} is not debug, info, warn, error or fatal"));
    }
    // containerd 2 translates each file of version 1 on its own, and lets a short name among the plugins pass.
    let is_old = release.before(2, 0);
    let version = if is_old { config.version().unwrap_or(1) } else { own_version.unwrap_or(1) };
    let sections = table.get("plugins").and_then(Value::as_table).into_iter().flat_map(Table::keys).filter(|_| is_old);
    let names =
        texts(table, "disabled_plugins").chain(texts(table, "required_plugins")).chain(sections.map(String::as_str));
    let short = names.filter(|name| version > 1 && name.split('.').count() < if is_old { 4 } else { 2 });
    faults.extend(
        short.map(|name| format!("version {version} wants a plugin's full name, like {CRI}, and not {name:?}")),
    );
    faults
}

fn too_new(version: i64, config: &ContainerdConfig, containerd: &Runtime, release: Release) -> Option<String> {
    let of_main = config.files.first().and_then(|main| main.version());
    if let Some(of_main) = of_main.filter(|of_main| (1..version).contains(of_main) && release.since(2, 3)) {
        return Some(format!("its format is version {version}, newer than the {of_main} of {}", config.path));
    }
    let formats = [((2, 0), 2), ((2, 3), 3), ((2, 4), 4)];
    let (_, newest) = formats.into_iter().find(|((major, minor), _)| release.before(*major, *minor))?;
    // Earlier releases read any later version as version 2.
    (version > newest && !containerd.lacks_backport(32, 17))
        .then(|| format!("its format is version {version}, and the newest that it understands is {newest}"))
}

fn disabled_cri(intent: PlannedRuntime, config: &ContainerdConfig, release: Release) -> Fact<Option<Verdict>> {
    let is_possibly_docker = intent.kinds()?.contains(&Kind::Docker);
    if is_possibly_docker
        && (intent.readings.tool("cri-dockerd")?.is_some() || intent.kubernetes_since(24) == Some(false))
    {
        return Ok(None);
    }
    let takes_full_names = config.version()? > 1 || !release.before(2, 0);
    let is_cri = |name: &str| {
        name == "cri"
            || (takes_full_names && name == CRI)
            || (name.starts_with("io.containerd.cri.v1.") && !release.before(2, 0))
    };
    let disabling =
        config.files.iter().find(|file| file.table.iter().any(|table| texts(table, "disabled_plugins").any(is_cri)));
    let (message, remedy) = match (disabling, live::containerd_plugins(intent.readings)) {
        (Some(file), _) => (
            format!("{} disables the CRI plugin, through which the kubelet uses containerd", file.path),
            edit(Kind::Containerd, &file.path, "Take cri out of disabled_plugins"),
        ),
        (None, Ok(Answer::Given(plugins))) if plugins.serves_cri().is_none() => (
            "the running containerd started with its CRI plugin disabled".to_owned(),
            "systemctl restart containerd".to_owned(),
        ),
        _ => return Ok(None),
    };
    Ok(Some(Verdict::fail(message, [remedy].into_iter().chain(intent.docker_advice()).collect::<Vec<_>>().join("\n"))))
}

fn cri_faults(config: &ContainerdConfig, release: Release) -> Fact<Vec<String>> {
    let mut faults = Vec::new();
    let entries = |path: &[&str]| -> Fact<Vec<&Value>> {
        Ok(config.cri(path)?.and_then(Value::as_table).into_iter().flat_map(Table::values).collect())
    };
    let is_mistyped = |mirror: &&Value| mirror.get("endpoint").is_some_and(|list| !list.is_array());
    if entries(&["registry", "mirrors"])?.iter().any(is_mistyped) {
        faults.push("a mirror's endpoint must be a list, in square brackets".to_owned());
    }
    let has_bin_dirs = config.cri(&["cni", "bin_dirs"])?.and_then(Value::as_array).is_some_and(|list| !list.is_empty());
    if release.since(2, 1) && config.version()? > 2 && has_bin_dirs && config.cri_text(&["cni", "bin_dir"])?.is_some() {
        faults.push("cni.bin_dir cannot be set together with bin_dirs".to_owned());
    }
    if config.cri_text(&["registry", "config_path"])?.is_some() && !release.before(1, 5) {
        if !entries(&["registry", "mirrors"])?.is_empty() {
            faults.push("registry.mirrors cannot be set together with config_path".to_owned());
        }
        if release.before(2, 0) && entries(&["registry", "configs"])?.iter().any(|host| host.get("tls").is_some()) {
            faults.push("registry.configs.tls cannot be set together with config_path".to_owned());
        }
    }
    let name = config.cri_text(&["containerd", "default_runtime_name"])?.unwrap_or("runc");
    let runtime = config.cri(&["containerd", "runtimes", name])?;
    let old_default =
        config.cri_text(&["containerd", "default_runtime", "runtime_type"])?.filter(|_| !release.since(2, 0));
    // From 1.5 to 1.7 a table of runtimes replaces the built-in one, and runc with it.
    let keeps_runc = !(release.since(1, 5) && release.before(2, 0)) || entries(&["containerd", "runtimes"])?.is_empty();
    if runtime.is_none() && old_default.is_none() && !(name == "runc" && keeps_runc) {
        faults.push(format!("default_runtime_name is {name:?}, which is not among its runtimes"));
    }
    let shim = |runtime: Option<&Value>| {
        runtime.and_then(|own| own.get("runtime_type")?.as_str()) == Some("io.containerd.runtime.v1.linux")
    };
    let has_first_shim = shim(runtime) || shim(config.cri(&["containerd", "default_runtime"])?);
    if config.cri(&["systemd_cgroup"])? == Some(&Value::Boolean(true))
        && release.since(1, 3)
        && release.before(2, 0)
        && !has_first_shim
    {
        faults.push(
            "systemd_cgroup = true is for an older shim; SystemdCgroup among runc's options replaces it".to_owned(),
        );
    }
    if config.cri(&["containerd", "runtimes", name, "options", "SystemdCgroup"])?.is_some_and(|value| !value.is_bool())
    {
        faults.push("SystemdCgroup must be true or false, without quotes".to_owned());
    }
    if config.cri(&["sandbox_image"])?.is_some_and(|value| !value.is_str()) {
        faults.push("the sandbox image must be text in quotes".to_owned());
    }
    Ok(faults)
}

/// Settings that were copied from a guide for another version of the format.
fn ignored_section(config: &ContainerdConfig, release: Release) -> Fact<Option<Verdict>> {
    let Some((path, section)) = config.ignored_section()? else { return Ok(None) };
    let version = config.version()?;
    let advice = match version {
        3.. if !release.before(2, 0) => "Move them under io.containerd.cri.v1.runtime and io.containerd.cri.v1.images",
        _ => &format!("Put version = 2 in the first line, and the settings under {CRI},"),
    };
    let message =
        format!("the configuration is of version {version}, so {release} ignores what {path} has under {section}");
    Ok(Some(Verdict::risk(message, edit(Kind::Containerd, path, advice))))
}
