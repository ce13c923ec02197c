//! KubeKey 3's `kind: Cluster`. Variables: `spec`, and `host` for the host's own entry.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;
use regex::regex;

use super::documents::{self, Document};
use super::field::Field;
use super::file::File;
use super::login::{Access, in_home};
use super::member::{Member, map, text};
use crate::input::value::{Map, Value};
use crate::util::secret::Secret;
use crate::util::suggest::did_you_mean;

/// KubeKey matches a key in any case, and the profile knows these spellings.
const KEYS: &str = "controlPlaneEndpoint internalLoadbalancer externalDNS domain address port kubevip mode system \
    ntpServers timezone skipConfigureOS etcd type external endpoints dataDir peerPort heartbeatInterval kubernetes \
    version containerManager disableKubeProxy maxPods nodeCidrMaskSize proxyMode nodelocaldns network plugin \
    kubePodsCIDR kubeServiceCIDR calico ipipMode vxlanMode flannel backendMode registry privateRegistry \
    insecureRegistries registryMirrors namespaceOverride namespaceRewrite policy src dest auths username password \
    skipTLSVerify plainHTTP certsPath containerdDataDir dockerDataDir";
const SECTIONS: [&str; 6] = ["controlPlaneEndpoint", "system", "etcd", "kubernetes", "network", "registry"];
const DEFAULT_TIMEOUT_S: u16 = 30;

pub fn read<'a>(documents: &[Document<'a>]) -> Result<(&'a File, Vec<Member>)> {
    let document = documents::only(documents, "Cluster")?;
    document.top().get("metadata").get("name").required()?;
    let spec = document.top().get("spec").mapping()?;
    let sections = SECTIONS.into_iter().map(|name| Ok((name.into(), spec.get(name).mapping()?.data(KEYS))));
    let mut settings: Map = sections.collect::<Result<_>>()?;
    settings.retain(|_, section| *section != Value::Null);
    spec.get("kubernetes").get("version").strict_text()?;
    spec.get("controlPlaneEndpoint").get("port").strict_number()?;
    let (settings, mut hosts) = (Value::Map(Arc::new(settings)), IndexMap::new());
    for entry in spec.get("hosts").items()? {
        let member = member(&entry.clone().mapping()?, &settings)?;
        if hosts.insert(member.name.clone(), member).is_some() {
            return Err(entry.get("name").fault("is that of an earlier host too"));
        }
    }
    let groups = spec.get("roleGroups");
    for (group, list) in groups.entries()? {
        for written in list.texts()? {
            for name in names_in(&written) {
                let hint =
                    did_you_mean(&name, hosts.keys().map(|name| &**name).filter(|_| !hosts.contains_key(&*name)));
                let lacking = || list.fault_at(&written, format!("has {name}, which is not in spec.hosts{hint}"));
                let own = &mut hosts.get_mut(&*name).ok_or_else(lacking)?.groups;
                own.extend((!own.contains(&group.into())).then(|| group.into()));
            }
        }
    }
    // KubeKey never contacts a host that is in no group.
    let members: Vec<Member> = hosts.into_values().filter(|member| !member.groups.is_empty()).collect();
    if members.is_empty() { Err(groups.fault("names no host")) } else { Ok((document.file, members)) }
}

/// `node[02:03].lan` is node2 and node3.
fn names_in(written: &str) -> Box<dyn Iterator<Item = String> + '_> {
    let range = regex!(r"^([^\[]*)\[([0-9]+):([0-9]+)\]").captures(written).and_then(|found| {
        let (_, [prefix, first, last]) = found.extract();
        Some((prefix, first.parse::<u32>().ok()?..=last.parse().ok()?))
    });
    match range {
        Some((prefix, numbers)) => Box::new(numbers.map(move |number| format!("{prefix}{number}"))),
        None => Box::new([written.to_owned()].into_iter()),
    }
}

fn member(entry: &Field, settings: &Value) -> Result<Member> {
    let field = |name| entry.get(name).strict_text();
    let name = field("name")?.ok_or_else(|| entry.get("name").fault("is missing"))?;
    let (dialled, internal) = (field("address")?, field("internalAddress")?);
    let internal =
        internal.or(dialled.clone()).ok_or_else(|| entry.fault("has neither address nor internalAddress"))?;
    let (ipv4, ipv6) = internal.split_once(',').map_or((&*internal, None), |(ipv4, ipv6)| (ipv4, Some(ipv6)));
    let (password, inline_key) = (field("password")?.map(Secret::new), field("privateKey")?.map(Secret::new));
    let has_no_other_way = password.is_none() && inline_key.is_none();
    let access = Access {
        address: dialled.unwrap_or_else(|| ipv4.to_owned()),
        port: entry.get("port").strict_number()?,
        user: field("user")?,
        key_files: field("privateKeyPath")?.iter().map(|path| in_home(path)).collect(),
        usual_keys: Vec::from_iter(has_no_other_way.then(|| in_home("~/.ssh/id_rsa"))),
        timeout_s: entry.get("timeout").strict_number()?.or(Some(DEFAULT_TIMEOUT_S)),
        password,
        inline_key: inline_key.map(|key| (key, None)),
        ..Access::default()
    };
    let host = map([
        ("internalAddress", text(ipv4)),
        ("internalAddressIPv6", ipv6.map_or(Value::Null, text)),
        ("arch", text(field("arch")?.as_deref().unwrap_or("amd64"))),
    ]);
    let vars = map([("spec", settings.clone()), ("host", Value::Map(host))]);
    Ok(Member { name: name.into(), groups: Vec::new(), access, vars })
}
