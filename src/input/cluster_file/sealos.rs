//! sealos's Clusterfile. Variables: `spec.image`, `env`, `ip`, and `kubeadm` for kubeadm's documents by their kind.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::documents::{self, Document};
use super::field::Field;
use super::file::File;
use super::login::{Access, Client, in_home, is_own_address};
use super::member::{Member, add_ports_to_shared_names, map, repeated_name, text};
use crate::input::text as files;
use crate::input::value::{Map, Value};
use crate::util::secret::Secret;

/// `sealos gen` writes them with capitals.
const KUBEADM_KEYS: &str = "networking podSubnet serviceSubnet localAPIEndpoint bindPort etcd local external dataDir \
    endpoints mode failSwapOn maxPods nodeRegistration ignorePreflightErrors";
const KUBEADM_KINDS: [&str; 4] =
    ["InitConfiguration", "ClusterConfiguration", "KubeProxyConfiguration", "KubeletConfiguration"];

pub fn read<'a>(documents: &[Document<'a>]) -> Result<(&'a File, Vec<Member>)> {
    let cluster = documents::only(documents, "Cluster")?;
    if !documents.iter().find(|document| document.top().is_set()).is_some_and(|first| first.is("Cluster")) {
        return Err(cluster.top().get("kind").fault("is Cluster, which sealos reads only from the first document"));
    }
    cluster.top().get("metadata").get("name").required()?;
    let spec = cluster.top().get("spec").mapping()?;
    let images = Value::List(spec.get("image").texts()?.iter().map(|name| text(name)).collect());
    let of_kind = |kind: &str| Some((kind.into(), documents.iter().find(|it| it.is(kind))?.top().data(KUBEADM_KEYS)));
    let kubeadm = Value::Map(Arc::new(KUBEADM_KINDS.into_iter().filter_map(of_kind).collect()));
    let member = |access: Access, groups: Vec<Arc<str>>, entry: &Field| -> Result<Member> {
        let pairs = [spec.get("env").texts()?, entry.get("env").texts()?].concat();
        let env: Map = pairs.iter().filter_map(|it| it.split_once('=')).map(|(k, v)| (k.into(), text(v))).collect();
        let vars = map([
            ("spec", Value::Map(map([("image", images.clone())]))),
            ("env", Value::Map(Arc::new(env))),
            ("ip", if access.address == "localhost" { Value::Null } else { text(&access.address) }),
            ("kubeadm", kubeadm.clone()),
        ]);
        Ok(Member { name: access.address.as_str().into(), groups, access, vars })
    };
    let mut members: Vec<Member> = Vec::new();
    for entry in spec.get("hosts").items()? {
        let roles: Vec<Arc<str>> = entry.clone().mapping()?.get("roles").texts()?.into_iter().map(Arc::from).collect();
        for written in entry.get("ips").texts()? {
            let access = access(&written, &entry, &spec)?;
            // One machine may be listed again for a further role.
            match members.iter_mut().rev().take(1_000).find(|known| is_same(&known.access, &access)) {
                Some(known) => known.groups.extend(roles.clone()),
                None => members.push(member(access, roles.clone(), &entry)?),
            }
        }
    }
    if members.is_empty() {
        let access =
            Access { client: Client::Sealos, is_local: true, address: "localhost".into(), ..Access::default() };
        members.push(member(access, vec!["master".into()], &spec.get("hosts"))?);
    }
    let has = |member: &Member, role: &str| member.groups.iter().any(|own| **own == *role);
    if !members.iter().any(|member| has(member, "registry"))
        && let Some(first) = members.iter_mut().find(|member| has(member, "master"))
    {
        first.groups.push("registry".into());
    }
    add_ports_to_shared_names(&mut members);
    match repeated_name(&members) {
        Some(name) => Err(spec.get("hosts").fault(format!("lists {name} twice"))),
        None => Ok((cluster.file, members)),
    }
}

fn is_same(one: &Access, other: &Access) -> bool {
    one.address == other.address && one.port.unwrap_or(22) == other.port.unwrap_or(22)
}

fn access(written: &str, entry: &Field, spec: &Field) -> Result<Access> {
    let (own, shared) = (entry.get("ssh").mapping()?, spec.get("ssh").mapping()?);
    let field = |key| Some(own.get(key)).filter(Field::is_set).unwrap_or_else(|| shared.get(key));
    let refuse = |cause| entry.get("ips").fault_at(written, format!("has {written}, {cause}"));
    // `sealos apply` dials 22 where no port is written, whatever ssh.port says.
    let (address, port) = match written.split(':').collect::<Vec<_>>()[..] {
        [address] => (address, None),
        [address, port] => (address, Some(port.parse().map_err(|_| refuse("whose port is no number up to 65535"))?)),
        _ => return Err(refuse("but sealos takes no IPv6 address")),
    };
    if address.split_once(['-', '/']).is_some_and(|(first, _)| first.parse::<std::net::Ipv4Addr>().is_ok()) {
        return Err(refuse("but only sealos's flags take a range; list each address"));
    }
    let passphrase = field("pkPasswd").secret()?;
    // sealos passes over a key file that is not there.
    let key_file = field("pk").text()?.map(|path| in_home(&path)).filter(|path| Path::new(path).exists());
    let locked_key =
        key_file.as_ref().filter(|_| passphrase.is_some()).and_then(|path| files::read(path.as_ref()).ok());
    let locked_key = locked_key.map(|bytes| Secret::new(String::from_utf8_lossy(&bytes)));
    Ok(Access {
        client: Client::Sealos,
        is_local: nix::unistd::geteuid().is_root() && is_own_address(address),
        address: address.to_owned(),
        port,
        user: field("user").text()?,
        password: field("passwd").secret()?,
        key_files: Vec::from_iter(key_file.filter(|_| locked_key.is_none())),
        usual_keys: Vec::from_iter((!field("pk").is_set()).then(|| in_home("~/.ssh/id_rsa"))),
        inline_key: field("pkData").secret()?.or(locked_key).map(|key| (key, passphrase)),
        ..Access::default()
    })
}
