//! containerd's CRI plugin: `hosts.toml` below `config_path`, or the older tables in `config.toml`.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::docker::CERTS_D as DOCKER_CERTS_D;
use super::endpoint::{EITHER, Endpoint, HTTP, Login, RefusalReason};
use super::hosts_file;
use super::inputs::{Inputs, is_set, items, texts};
use crate::facts::registry::name::is_host;
use crate::facts::runtime::{ContainerdConfig, Kind};
use crate::facts::{Call, Readings};
use crate::model::{Fact, Message, msg};
use crate::plan::setting;
use crate::util::location::{authority_of, file_name, without_port};

pub const CERTS_D: &str = "/etc/containerd/certs.d";

pub fn calls(readings: &Readings) -> Vec<Call> {
    let config = ContainerdConfig::read(readings).ok();
    let named = config.as_ref().and_then(|config| config_path(config).ok()).unwrap_or_default();
    let read =
        |root| [Call::new("listing").arg(format!("{root}/*")), Call::new("files").arg(format!("{root}/*/hosts.toml"))];
    [CERTS_D, DOCKER_CERTS_D].into_iter().chain(named).flat_map(read).collect()
}

fn config_path(config: &ContainerdConfig) -> Fact<Vec<&str>> {
    let list = config.cri_text(&["registry", "config_path"])?.unwrap_or_default();
    Ok(list.split(':').map(|root| root.trim_end_matches('/')).filter(|root| !root.is_empty()).collect())
}

pub fn endpoints(inputs: &Inputs, notes: &mut Vec<Message>) -> Fact<Vec<Endpoint>> {
    if let Some(tables) = inputs.settings.value(setting::REGISTRY_TABLES)? {
        return Ok(from_tables(inputs.host, tables, true));
    } else if inputs.is_rewritten || inputs.direct_client().is_some() {
        return as_installed(inputs, notes);
    }
    let config = ContainerdConfig::read(inputs.readings)?;
    let tables = json!(config.cri(&["registry"])?);
    let mut endpoints = match from_settings(inputs, true)? {
        Some(endpoints) => endpoints,
        None => from_node(inputs, &config, &tables, notes)?,
    };
    for endpoint in &mut endpoints {
        let authority = endpoint.authority.as_str();
        let older = || tables["auths"].as_object()?.iter().find(|(address, _)| authority_of(address) == authority);
        let on_node = tables["configs"][authority].get("auth").or_else(|| Some(older()?.1));
        endpoint.login = planned_login(inputs, endpoint)?.or_else(|| Login::of(on_node?, &config.path));
    }
    Ok(endpoints)
}

/// Where the node's present `config.toml` has no say. A `hosts.toml` counts unless the installer writes over it.
fn as_installed(inputs: &Inputs, notes: &mut Vec<Message>) -> Fact<Vec<Endpoint>> {
    let host = inputs.host;
    let has_own_folder = inputs
        .readings
        .listing(&format!("{CERTS_D}/*"))?
        .into_iter()
        .any(|folder| [Some(host), escaped(host).as_deref()].contains(&Some(file_name(folder))));
    let mut endpoints = match from_settings(inputs, !has_own_folder)? {
        Some(endpoints) => endpoints,
        None => from_folders(inputs, &[CERTS_D], notes)?.unwrap_or_else(|| vec![direct(host)]),
    };
    if let Ok(config) = ContainerdConfig::read(inputs.readings)
        && ["mirrors", "configs"].iter().any(|table| matches!(config.cri(&["registry", table, host]), Ok(Some(_))))
    {
        let path = config.path;
        notes.push(msg!("{path} has settings for {host}, which do not count for the installer's pull", path, host));
    }
    for endpoint in &mut endpoints {
        match inputs.direct_client() {
            Some(client) => endpoint.apply_flags(client, host),
            None if inputs.settings.is_on(setting::IGNORES_REGISTRY_AUTH)? => {}
            None => endpoint.login = planned_login(inputs, endpoint)?,
        }
    }
    Ok(endpoints)
}

fn planned_login(inputs: &Inputs, endpoint: &Endpoint) -> Fact<Option<Login>> {
    Login::in_setting(inputs.settings, setting::CONTAINERD_REGISTRY_AUTH, &endpoint.authority)
}

pub fn has_unused_login(inputs: &Inputs, endpoints: &[Endpoint]) -> Fact<bool> {
    for endpoint in endpoints.iter().filter(|way| inputs.runtime.kind == Kind::Containerd && way.login.is_none()) {
        if planned_login(inputs, endpoint)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The other name of the folder for a host with a port.
fn escaped(host: &str) -> Option<String> {
    host.rsplit_once(':').map(|(name, port)| format!("{name}_{port}_"))
}

fn from_node(
    inputs: &Inputs,
    config: &ContainerdConfig,
    tables: &Value,
    notes: &mut Vec<Message>,
) -> Fact<Vec<Endpoint>> {
    let host = inputs.host;
    let will_be_written = !inputs.runtime.is_installed() || inputs.settings.is_on(setting::REWRITES_RUNTIME_CONFIG)?;
    let has_version = inputs.runtime.version()?.is_some();
    let is_since = |release: &[u64]| !will_be_written && has_version && !inputs.runtime.is_before(release);
    let mut roots = config_path(config)?;
    if roots.is_empty() && is_since(&[2, 2]) && tables["mirrors"].as_object().is_none_or(|mirrors| mirrors.is_empty()) {
        roots = vec![CERTS_D, DOCKER_CERTS_D];
    }
    // The transfer service takes a list of folders, the default one too, for the name of a single folder.
    let is_misread = roots.len() > 1 && is_since(&[2, 1]) && !config.pulls_by_itself()?;
    if !roots.is_empty() && !is_misread {
        return Ok(from_folders(inputs, &roots, notes)?.unwrap_or_else(|| vec![direct(host)]));
    }
    let of_folders = from_folders(inputs, &[CERTS_D], notes)?.unwrap_or_default();
    if !of_folders.is_empty() && will_be_written {
        return Ok(of_folders);
    }
    let refusal = Some(RefusalReason::NoConfigPath { has_config: !config.files.is_empty() });
    let unread = of_folders.into_iter().map(|endpoint| Endpoint { refusal, ..endpoint });
    Ok(from_tables(host, tables, !is_since(&[2])).into_iter().chain(unread).collect())
}

/// `None` when no folder is for this host.
fn from_folders(inputs: &Inputs, roots: &[&str], notes: &mut Vec<Message>) -> Fact<Option<Vec<Endpoint>>> {
    let Inputs { host, readings, .. } = *inputs;
    let escaped = escaped(host);
    let default = (!inputs.runtime_is_before(&[1, 6, 17])).then_some("_default");
    for root in roots {
        let existing = readings.listing(&format!("{root}/*"))?;
        let mut folders =
            escaped.as_deref().into_iter().chain([host]).chain(default).map(|name| format!("{root}/{name}"));
        let Some(folder) = folders.find(|folder| existing.contains(&folder.as_str())) else { continue };
        let path = format!("{folder}/hosts.toml");
        let files = readings.files(&format!("{root}/*/hosts.toml"))?;
        if let Some((_, text)) = files.into_iter().find(|(own, text)| *own == path && !text.trim().is_empty()) {
            match from_hosts_file(inputs, &folder, text) {
                Ok(endpoints) => return Ok(Some(endpoints)),
                Err(why) => notes.push(msg!("containerd ignores {path}: {why}", path, why)),
            }
        }
        return Ok(Some(vec![direct(host).with_certificates_in([folder])]));
    }
    Ok(None)
}

fn from_hosts_file(inputs: &Inputs, folder: &str, text: &str) -> Result<Vec<Endpoint>, Message> {
    let file: Value = toml::from_str(text).map_err(|_| msg!("it is not valid TOML"))?;
    if file.get("host").is_none() && inputs.runtime_is_before(&[1, 7, 32]) {
        return Err(msg!("this version needs a [host] table in it"));
    }
    hosts_file::ensure_valid(&file)?;
    let mut mirrors: Vec<(&String, &Value)> = file["host"].as_object().into_iter().flatten().collect();
    mirrors.sort_by_key(|(address, _)| text.replace('\'', "\"").find(&format!("host.\"{address}\"")));
    let mirrors = mirrors.into_iter().map(|(address, options)| (address.as_str(), options));
    let mut endpoints = in_order(inputs.host, folder, mirrors, &file);
    // Older releases take http:// at its word, whatever the TLS options.
    if !inputs.is_rewritten && inputs.runtime.lacks_backport(25, 7) {
        let is_plain =
            |way: &&mut Endpoint| way.schemes == EITHER && text.contains(&format!("http://{}", way.authority));
        endpoints.iter_mut().filter(is_plain).for_each(|way| way.schemes = HTTP);
    }
    Ok(endpoints)
}

/// The mirrors that can serve a pull, then the registry itself, as `top` describes it.
fn in_order<'a>(
    host: &str,
    folder: &str,
    mirrors: impl Iterator<Item = (&'a str, &'a Value)>,
    top: &Value,
) -> Vec<Endpoint> {
    let resolves = |options: &Value| {
        let capabilities: Vec<String> = texts(options.get("capabilities")).map(str::to_lowercase).collect();
        capabilities.is_empty() || ["pull", "resolve"].iter().all(|needed| capabilities.iter().any(|own| own == needed))
    };
    let usable = mirrors.filter(|(address, options)| is_host(authority_of(address)) && resolves(options));
    let server = top["server"].as_str().filter(|server| is_host(authority_of(server)));
    let last = server.map_or_else(|| direct(host), |server| at(host, server, top));
    let mirrors = usable.map(|(address, options)| with_options(at(host, address, options), options, folder));
    mirrors.chain([with_options(last, top, folder)]).collect()
}

fn direct(host: &str) -> Endpoint {
    let name = without_port(host);
    let is_local = name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    if is_local { Endpoint::secure(host).insecure() } else { Endpoint::secure(host) }
}

fn at(host: &str, address: &str, options: &Value) -> Endpoint {
    let authority = authority_of(address);
    let path = address.split_once(authority).map_or("", |(_, path)| path.trim_end_matches('/'));
    let is_complete = path.ends_with("/v2") || is_set(options, "override_path");
    let endpoint = Endpoint {
        path: format!("{path}{}", if is_complete { "" } else { "/v2" }),
        namespace: (authority != host).then(|| host.to_owned()),
        ..Endpoint::secure(authority)
    };
    if address.starts_with("http://") { Endpoint { schemes: HTTP, ..endpoint } } else { endpoint }
}

fn with_options(mut endpoint: Endpoint, options: &Value, folder: &str) -> Endpoint {
    let absolute = |path: &str| if path.starts_with('/') { path.to_owned() } else { format!("{folder}/{path}") };
    endpoint.trust.verifies &= !is_set(options, "skip_verify");
    endpoint.trust.authorities = texts(options.get("ca")).map(absolute).collect();
    for pair in items(options.get("client")) {
        let files: Vec<String> = texts(Some(pair)).filter(|path| !path.is_empty()).map(absolute).collect();
        endpoint.trust.clients.extend(files.first().cloned().zip(files.last().cloned()).map(<[String; 2]>::from));
    }
    for (name, value) in options["header"].as_object().into_iter().flatten() {
        let name = if name.eq_ignore_ascii_case("authorization") { "Authorization" } else { name };
        endpoint.headers.insert(name.to_owned(), texts(Some(value)).collect::<Vec<_>>().join(", "));
    }
    // With TLS options, an http:// host is tried with TLS first.
    if endpoint.schemes == HTTP && !(endpoint.trust.verifies && endpoint.trust.authorities.is_empty()) {
        endpoint.schemes = EITHER;
    }
    endpoint
}

fn from_tables(host: &str, tables: &Value, reads_tls: bool) -> Vec<Endpoint> {
    let mirror = tables["mirrors"].get(host).unwrap_or(&tables["mirrors"]["*"]);
    let addresses = texts(mirror.get("endpoint")).filter(|address| is_host(authority_of(address)));
    // Here a path, if there is one, is always the whole path.
    let whole =
        |address: &str| json!({"override_path": !address.trim_end_matches('/').ends_with(authority_of(address))});
    let mut endpoints: Vec<Endpoint> = addresses.map(|address| at(host, address, &whole(address))).collect();
    if endpoints.iter().all(|endpoint| endpoint.authority != host) {
        endpoints.push(direct(host));
    }
    let with_tls = |endpoint: Endpoint| {
        let tls = if reads_tls { &tables["configs"][&endpoint.authority]["tls"] } else { &Value::Null };
        let file = |key| tls[key].as_str().filter(|path| !path.is_empty());
        let client = [[file("cert_file"), file("key_file")]];
        let options = json!({"skip_verify": tls["insecure_skip_verify"], "ca": file("ca_file"), "client": client});
        with_options(endpoint, &options, "")
    };
    endpoints.into_iter().map(with_tls).collect()
}

/// The `hosts.toml` that the installer will write for this host, if any. With `or_default`, that for all hosts too.
fn from_settings(inputs: &Inputs, or_default: bool) -> Fact<Option<Vec<Endpoint>>> {
    let Inputs { host, settings, .. } = *inputs;
    let folder = format!("{CERTS_D}/{host}");
    let entries = items(settings.value(setting::CONTAINERD_REGISTRIES_MIRRORS)?);
    let named = |prefix: &str| entries.iter().find(|entry| entry["prefix"].as_str() == Some(prefix));
    if let Some(entry) = named(host).or_else(|| named("_default").filter(|_| or_default)) {
        let mirrors = items(entry.get("mirrors")).iter().filter_map(|mirror| Some((mirror["host"].as_str()?, mirror)));
        return Ok(Some(in_order(host, &folder, mirrors, entry)));
    }
    if settings.is_on(setting::IGNORES_OLDER_MIRRORS)? {
        return Ok(None);
    }
    for (setting, is_insecure) in [
        (setting::CONTAINERD_INSECURE_REGISTRIES, true),
        (setting::CONTAINERD_REGISTRIES, false),
        (setting::INSECURE_REGISTRIES, true),
    ] {
        let addresses: Vec<String> = match settings.value(setting)? {
            Some(Value::Object(by_host)) => texts(by_host.get(host)).map(String::from).collect(),
            _ => {
                inputs.listed(setting.as_list())?.into_iter().filter(|address| authority_of(address) == host).collect()
            }
        };
        if !addresses.is_empty() {
            let options = json!({"skip_verify": is_insecure});
            let mirrors = addresses.iter().map(|address| (address.as_str(), &options));
            return Ok(Some(in_order(host, &folder, mirrors, &Value::Null)));
        }
    }
    Ok(None)
}
