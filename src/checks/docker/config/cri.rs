//! What keeps a containerd that starts from serving the kubelet through its CRI plugin.

use toml::{Table, Value};

use super::edit;
use crate::checks::docker::{answer, or_use_docker};
use crate::facts::runtime::planned::{PlannedRuntime, Release};
use crate::facts::runtime::{CRI, ContainerdConfig, Kind, daemons};
use crate::model::{Fact, Finding, Findings, Message, causes, msg};

causes!(
    CriDisabled,
    CriDisabledUntilRestart,
    CriOptionInvalid,
    CriSectionIgnored,
    CriVersionTooOld,
    ContainerdSupportEnding
);

pub fn judge(planned: PlannedRuntime, config: &ContainerdConfig, release: Release) -> Findings {
    let mut found = Findings::from(disabled(planned, config, release));
    found.add(invalid_options(config, release));
    found.add(ignored_section(config, release));
    if release.before(1, 6) && planned.kubernetes_since(26) == Some(true) {
        let message = msg!("{release} lacks the CRI v1 that Kubernetes needs from 1.26", release);
        found.add(Finding::fail(Cause::CriVersionTooOld, message, msg!("# Install containerd 1.6 or later.")));
    } else if release.before(2, 0) && planned.kubernetes_since(35) == Some(true) {
        let message = msg!("kubeadm warns of {release} from Kubernetes 1.35, and 1.38 is meant to refuse it", release);
        found.add(Finding::risk(Cause::ContainerdSupportEnding, message, msg!("# Install containerd 2.0 or later.")));
    }
    found
}

fn disabled(planned: PlannedRuntime, config: &ContainerdConfig, release: Release) -> Fact<Findings> {
    let is_possibly_docker = planned.kinds()?.contains(&Kind::Docker);
    if is_possibly_docker
        && (daemons::has_cri_dockerd(planned.readings)? || planned.kubernetes_since(24) == Some(false))
    {
        return Ok(Findings::default());
    }
    let takes_full_names = config.version()? > 1 || !release.before(2, 0);
    let is_cri = |name: &str| {
        name == "cri"
            || (takes_full_names && name == CRI)
            || (name.starts_with("io.containerd.cri.v1.") && !release.before(2, 0))
    };
    if let Some(file) = config.files.iter().find(|file| file.texts("disabled_plugins").any(is_cri)) {
        let path = &file.path;
        let message = msg!("{path} disables the CRI plugin, through which the kubelet uses containerd", path);
        let remedy = edit(Kind::Containerd, msg!("Take cri out of disabled_plugins in {path}", path));
        return Ok(or_use_docker(planned, Finding::fail(Cause::CriDisabled, message, remedy).about(path)).into());
    }
    let mut unanswered = Findings::default();
    let plugins = answer::given(Kind::Containerd, daemons::containerd_plugins(planned.readings), &mut unanswered);
    if plugins.is_some_and(|plugins| plugins.serves_cri().is_none()) {
        let message = msg!("the running containerd started with its CRI plugin disabled");
        let failure = Finding::fail(Cause::CriDisabledUntilRestart, message, "systemctl restart containerd");
        return Ok(or_use_docker(planned, failure).into());
    }
    // An installer that writes the file restarts the daemon, so nothing rests on its answer.
    Ok(if planned.installer_configures()? { Findings::default() } else { unanswered })
}

fn invalid_options(config: &ContainerdConfig, release: Release) -> Fact<Findings> {
    let mut found = Findings::default();
    let mut refuse = |option: &str, why: Message| {
        let message = msg!("containerd's CRI plugin cannot work: {why}", why);
        let remedy = edit(Kind::Containerd, msg!("Correct that in {path}", path = config.path));
        found.add(Finding::fail(Cause::CriOptionInvalid, message, remedy).about(option));
    };
    let entries = |path: &[&str]| -> Fact<Vec<&Value>> {
        Ok(config.cri(path)?.and_then(Value::as_table).into_iter().flat_map(Table::values).collect())
    };
    let is_mistyped = |mirror: &&Value| mirror.get("endpoint").is_some_and(|list| !list.is_array());
    if entries(&["registry", "mirrors"])?.iter().any(is_mistyped) {
        refuse("registry.mirrors.endpoint", msg!("a mirror's endpoint must be a list, in square brackets"));
    }
    let has_bin_dirs = config.cri(&["cni", "bin_dirs"])?.and_then(Value::as_array).is_some_and(|list| !list.is_empty());
    if release.since(2, 1) && config.version()? > 2 && has_bin_dirs && config.cri_text(&["cni", "bin_dir"])?.is_some() {
        refuse("cni.bin_dir", msg!("cni.bin_dir cannot be set together with bin_dirs"));
    }
    if config.cri_text(&["registry", "config_path"])?.is_some() && !release.before(1, 5) {
        if !entries(&["registry", "mirrors"])?.is_empty() {
            refuse("registry.mirrors", msg!("registry.mirrors cannot be set together with config_path"));
        }
        if release.before(2, 0) && entries(&["registry", "configs"])?.iter().any(|host| host.get("tls").is_some()) {
            refuse("registry.configs.tls", msg!("registry.configs.tls cannot be set together with config_path"));
        }
    }
    let name = config.cri_text(&["containerd", "default_runtime_name"])?.unwrap_or("runc");
    let runtime = config.cri(&["containerd", "runtimes", name])?;
    let old_default =
        config.cri_text(&["containerd", "default_runtime", "runtime_type"])?.filter(|_| !release.since(2, 0));
    // From 1.5 to 1.7 a table of runtimes replaces the built-in one, and runc with it.
    let keeps_runc = !(release.since(1, 5) && release.before(2, 0)) || entries(&["containerd", "runtimes"])?.is_empty();
    if runtime.is_none() && old_default.is_none() && !(name == "runc" && keeps_runc) {
        let why = msg!("default_runtime_name is \"{name}\", which is not among its runtimes", name);
        refuse("default_runtime_name", why);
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
        refuse(
            "systemd_cgroup",
            msg!("systemd_cgroup = true is for an older shim; SystemdCgroup among runc's options replaces it"),
        );
    }
    if config.cri(&["containerd", "runtimes", name, "options", "SystemdCgroup"])?.is_some_and(|value| !value.is_bool())
    {
        refuse("SystemdCgroup", msg!("SystemdCgroup must be true or false, without quotes"));
    }
    if config.cri(&["sandbox_image"])?.is_some_and(|value| !value.is_str()) {
        refuse("sandbox_image", msg!("the sandbox image must be text in quotes"));
    }
    Ok(found)
}

/// Settings that were copied from a guide for another version of the format.
fn ignored_section(config: &ContainerdConfig, release: Release) -> Fact<Option<Finding>> {
    let Some((path, section)) = config.ignored_section()? else { return Ok(None) };
    let version = config.version()?;
    let advice = match version {
        3.. if !release.before(2, 0) => {
            msg!("Move them under io.containerd.cri.v1.runtime and io.containerd.cri.v1.images in {path}", path)
        }
        _ => msg!("Put version = 2 in the first line, and the settings under {cri}, in {path}", cri = CRI, path),
    };
    let message = msg!(
        "the configuration is of version {version}, so {release} ignores what {path} has under {section}",
        version,
        release,
        path,
        section
    );
    Ok(Some(Finding::risk(Cause::CriSectionIgnored, message, edit(Kind::Containerd, advice)).about(section)))
}
