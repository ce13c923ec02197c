//! `config.toml`, as each version of containerd reads it.

use toml::{Table, Value};

use super::{edit, syntax_error};
use crate::checks::docker::live::{self, Answer};
use crate::checks::shared::intent::{Intent, Release};
use crate::checks::shared::runtime::{ContainerdConfig, Kind};
use crate::facts::Fact;
use crate::verdict::Verdict;

const CRI: &str = "io.containerd.grpc.v1.cri";

/// Without `serves_kubelet`, only what keeps the daemon from starting counts.
pub fn judge(intent: Intent, serves_kubelet: bool) -> Fact<Vec<Verdict>> {
    let (config, release) = (ContainerdConfig::read(intent.readings)?, intent.release(Kind::Containerd)?);
    let mut verdicts = Vec::new();
    for file in &config.files {
        if let Err((line, cause)) = &file.table {
            let text = intent.readings.required_file(&file.path)?;
            return Ok(vec![syntax_error(Kind::Containerd, &file.path, text, *line, cause)]);
        }
        let mut faults: Vec<String> = file.table.iter().flat_map(|table| refusals(table, &config, release)).collect();
        for import in file.imports().iter().filter(|import| !import.contains('*')) {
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
                format!("containerd's CRI plugin cannot load: {why}"),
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
    let newest = [((1, 3), 1), ((2, 0), 2), ((2, 3), 3), ((2, 4), 4)]
        .into_iter()
        .find(|((major, minor), _)| release.before(*major, *minor));
    if let Some((version, (_, newest))) = own_version.zip(newest).filter(|(version, (_, newest))| version > newest) {
        faults.push(format!("its format is version {version}, and the newest that it understands is {newest}"));
    }
    // containerd 2 translates each file of version 1 on its own, and lets a short name among the plugins pass.
    let is_old = release.before(2, 0);
    let version = if is_old { config.version().unwrap_or(1) } else { own_version.unwrap_or(1) };
    let sections = table.get("plugins").and_then(Value::as_table).into_iter().flat_map(Table::keys).filter(|_| is_old);
    let names =
        texts(table, "disabled_plugins").chain(texts(table, "required_plugins")).chain(sections.map(String::as_str));
    let short = names.filter(|name| version > 1 && name.split('.').count() < 4);
    faults.extend(
        short.map(|name| format!("version {version} wants a plugin's full name, like {CRI}, and not {name:?}")),
    );
    faults
}

fn disabled_cri(intent: Intent, config: &ContainerdConfig, release: Release) -> Fact<Option<Verdict>> {
    let is_possibly_docker = intent.kinds()?.contains(&Kind::Docker);
    if is_possibly_docker
        && (intent.readings.tool("cri-dockerd")?.is_some() || intent.kubernetes_since(24) == Some(false))
    {
        return Ok(None);
    }
    let takes_full_names = config.version()? > 1 || !release.before(2, 0);
    let is_cri =
        |name: &str| name == "cri" || (takes_full_names && (name == CRI || name.starts_with("io.containerd.cri.v1.")));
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
    if config.cri_text(&["registry", "config_path"])?.is_some() {
        if !entries(&["registry", "mirrors"])?.is_empty() {
            faults.push("registry.mirrors cannot be set together with config_path".to_owned());
        }
        if release.before(2, 0) && entries(&["registry", "configs"])?.iter().any(|host| host.get("tls").is_some()) {
            faults.push("registry.configs.tls cannot be set together with config_path".to_owned());
        }
    }
    let name = config.cri_text(&["containerd", "default_runtime_name"])?.unwrap_or("runc");
    let runtime = config.cri(&["containerd", "runtimes", name])?;
    if runtime.is_none() && !["runc", "default"].contains(&name) {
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
    let has = |key: &str| config.get(&["plugins", CRI, key]).map(|value| value.is_some());
    let has_settings = has("containerd")? || has("registry")? || has("sandbox_image")?;
    let advice = match config.version()? {
        ..=1 if has_settings && release.before(2, 0) => "Add version = 2 as the first line",
        3.. if has_settings => "Move them under io.containerd.cri.v1.runtime and io.containerd.cri.v1.images",
        _ => return Ok(None),
    };
    let message =
        format!("{} is of version {}, so containerd ignores its settings under {CRI}", config.path, config.version()?);
    Ok(Some(Verdict::risk(message, edit(Kind::Containerd, &config.path, advice))))
}
