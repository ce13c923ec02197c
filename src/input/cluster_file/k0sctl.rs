//! k0sctl's `kind: Cluster`. Variables: `host` for the host's own entry, and `spec.k0s` with the merged `config`.

use anyhow::Result;

use super::documents::{self, Document};
use super::field::Field;
use super::file::File;
use super::login::{Access, Client, in_home};
use super::member::{Member, add_ports_to_shared_names, map, repeated_name, text};
use crate::input::value::{Hashes, Value};

const HOST_KEYS: &str = "role reset privateInterface privateAddress dataDir kubeletRootDir environment uploadBinary \
    useExistingK0s k0sBinaryPath k0sInstallPath k0sDownloadURL installFlags files os hostname noTaints hooks ssh \
    openSSH winRM localhost";
const SSH_KEYS: &str = "address user port keyPath hostKey bastion options";
const OPENSSH_KEYS: &str = "address user port keyPath configPath options disableMultiplexing";
const FILE_KEYS: &str = "name src data dstDir dst perm dirPerm user group";
const ROLES: [&str; 4] = ["controller", "controller+worker", "worker", "single"];
/// Of the hosts that k0sctl will take out of the cluster.
const LEAVING: &str = "reset";

pub fn read<'a>(documents: &[Document<'a>]) -> Result<(&'a File, Vec<Member>)> {
    // Any other document is a manifest, which may be a Cluster of some other API.
    let start = documents.iter().position(|it| it.is_of("k0sctl.") && it.is("Cluster")).unwrap_or(0);
    let end = documents.iter().rposition(|it| it.is_of("k0sctl.") && it.is("Cluster")).map_or(0, |at| at + 1);
    let cluster = documents::only(if end > 0 { &documents[start..end] } else { documents }, "Cluster")?;
    if let Some(duplicate) = &cluster.duplicate {
        return Err(duplicate.clone().in_file(&cluster.file.name));
    }
    let top = cluster.top().with_keys("apiVersion kind metadata spec")?;
    let spec = top.get("spec").with_keys("hosts k0s options")?;
    let k0s = spec.get("k0s").with_keys("version versionChannel dynamicConfig config")?;
    let further = documents.iter().filter(|it| it.is_of("k0s.k0sproject.io/") && it.is("ClusterConfig"));
    let config = further.fold(k0s.get("config").mapping()?.data(""), |lower, document| {
        Hashes::Merge.combine(&lower, &document.top().data(""))
    });
    let version = k0s.get("version").text()?.map(|it| text(&format!("v{}", it.trim_start_matches('v'))));
    let k0s = map([("version", version.unwrap_or(Value::Null)), ("config", config)]);
    let settings = Value::Map(map([("k0s", Value::Map(k0s))]));
    let entries = spec.get("hosts").items()?;
    let mut members: Vec<Member> = entries.iter().map(|entry| member(entry, &settings)).collect::<Result<_>>()?;
    add_ports_to_shared_names(&mut members);
    let single = members.iter().position(|member| *member.groups[0] == *"single").filter(|_| members.len() > 1);
    match (repeated_name(&members), single) {
        _ if members.is_empty() => Err(spec.get("hosts").fault("names no host")),
        (Some(name), _) => Err(spec.get("hosts").fault(format!("lists {name} twice"))),
        (_, Some(single)) => Err(entries[single].get("role").fault("is single, which allows no other host")),
        _ => Ok((cluster.file, members)),
    }
}

fn member(entry: &Field, settings: &Value) -> Result<Member> {
    let entry = entry.clone().with_keys(HOST_KEYS)?;
    let flags = entry.get("installFlags").texts()?;
    let flag = |name: &str| {
        let rest =
            flags.iter().find_map(|it| it.strip_prefix(name).filter(|it| it.is_empty() || it.starts_with(['=', ' '])));
        rest.map(|rest| rest.trim_start_matches(['=', ' ']).trim_matches(['"', '\'']))
    };
    let is_on = |name| flag(name).is_some_and(|value| value != "false");
    let role = match entry.get("role").required()? {
        _ if is_on("--enable-worker") => "controller+worker".to_owned(),
        _ if is_on("--single") => "single".to_owned(),
        role if ROLES.contains(&role.as_str()) => role,
        role => return Err(entry.get("role").fault(format!("is {role}, and none of {}", ROLES.join(", ")))),
    };
    if entry.get("noTaints").is_true()? && role != "controller+worker" {
        return Err(entry.get("noTaints").fault("is true, which only a controller+worker may have"));
    }
    for file in entry.get("files").items()? {
        let file = file.with_keys(FILE_KEYS)?;
        for [one, other] in [["src", "data"], ["dst", "dstDir"]] {
            if !file.get(one).is_set() && !file.get(other).is_set() {
                return Err(file.fault(format!("has neither {one} nor {other}")));
            }
        }
    }
    let access = access(&entry)?;
    let name = entry.get("hostname").text()?.map(|name| name.to_lowercase());
    let of_flags = map([
        ("dataDir", flag("--data-dir").map_or(Value::Null, text)),
        ("kubeletRootDir", flag("--kubelet-root-dir").map_or(Value::Null, text)),
        ("hostname", name.as_deref().map_or(Value::Null, text)),
        ("criSocket", flag("--cri-socket").map_or(Value::Null, text)),
    ]);
    let vars =
        map([("spec", settings.clone()), ("host", Hashes::Merge.combine(&entry.data(""), &Value::Map(of_flags)))]);
    let group = if entry.get("reset").is_true()? { LEAVING } else { &role };
    Ok(Member { name: name.unwrap_or_else(|| access.address.clone()).into(), groups: vec![group.into()], access, vars })
}

fn access(entry: &Field) -> Result<Access> {
    let (ssh, openssh, winrm) = (entry.get("ssh"), entry.get("openSSH"), entry.get("winRM"));
    let local = entry.get("localhost");
    let is_local = if local.value().as_map().is_some() { local.get("enabled") } else { local }.is_true()?;
    if ssh.is_set() {
        connection(ssh.with_keys(SSH_KEYS)?, Client::K0sctl)
    } else if openssh.is_set() {
        connection(openssh.with_keys(OPENSSH_KEYS)?, Client::OpenSsh)
    } else if is_local {
        Ok(Access { client: Client::K0sctl, is_local, address: "localhost".into(), ..Access::default() })
    } else if winrm.is_set() {
        let obstacle = Some("the host is reached by WinRM, and gapcheck checks only Linux".into());
        Ok(Access { address: winrm.get("address").required()?, obstacle, ..Access::default() })
    } else {
        Err(entry.fault("has none of ssh, openSSH and localhost"))
    }
}

fn connection(field: Field, client: Client) -> Result<Access> {
    let option = |(keyword, value): (&str, Field)| {
        let text = value.is_true().map(|is_on| if is_on { "yes" } else { "no" }.to_owned());
        Ok((keyword.to_owned(), text.or_else(|_| value.required())?))
    };
    let bastion = Some(field.get("bastion")).filter(Field::is_set);
    Ok(Access {
        client,
        address: field.get("address").required()?,
        port: field.get("port").strict_number()?,
        user: field.get("user").text()?,
        key_files: field.get("keyPath").text()?.iter().map(|path| in_home(path)).collect(),
        config_file: field.get("configPath").text()?.map(|path| in_home(&path)),
        options: field.get("options").entries()?.into_iter().map(option).collect::<Result<_>>()?,
        bastion: bastion.map(|it| connection(it.with_keys(SSH_KEYS)?, client).map(Box::new)).transpose()?,
        ..Access::default()
    })
}
