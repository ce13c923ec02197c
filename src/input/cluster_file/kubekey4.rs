//! KubeKey 4's `kind: Inventory` and `kind: Config`. A host's variables are theirs, merged as KubeKey merges them.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use regex::regex;

use super::documents::{self, Document};
use super::field::Field;
use super::file::File;
use super::login::{Access, in_home, is_own_address};
use super::member::Member;
use crate::input::notes::{Notes, Remark, Remarks};
use crate::input::value::{Hashes, Map, Value};
use crate::util::secret::Secret;
use crate::util::suggest::did_you_mean;

const LOCALHOST: &str = "localhost";
const CONNECTOR_KEYS: [&str; 7] = ["type", "host", "port", "user", "password", "private_key", "private_key_content"];

pub fn read<'a>(documents: &[Document<'a>], notes: &mut Notes) -> Result<(&'a File, Vec<Member>)> {
    let inventory = documents::only(documents, "Inventory")?;
    let has_config = documents.iter().any(|document| document.is("Config"));
    let config = has_config.then(|| documents::only(documents, "Config")).transpose()?;
    let spec = inventory.top().get("spec").mapping()?;
    let of_config = config.map(|config| config.top().get("spec").mapping()).transpose()?;
    let groups: IndexMap<&str, Field> = spec.get("groups").entries()?.into_iter().collect();
    let mut hosts: IndexMap<String, Listed> =
        spec.get("hosts").entries()?.into_iter().map(|(name, own)| (name.to_owned(), Listed::new(own))).collect();
    for (group, body) in &groups {
        let list = body.clone().mapping()?.get("hosts");
        for name in list.texts()? {
            if name == LOCALHOST {
                hosts.entry(name.clone()).or_insert_with(|| Listed::new(spec.get("hosts").get(LOCALHOST)));
            }
            let hint = did_you_mean(&name, hosts.keys().map(String::as_str).filter(|_| !hosts.contains_key(&name)));
            let lacking = || list.fault_at(&name, format!("has {name}, which is not in spec.hosts{hint}"));
            hosts.get_mut(&name).ok_or_else(lacking)?.direct.insert(group);
        }
    }
    if hosts.is_empty() {
        return Err(spec.get("hosts").fault("names no host"));
    }
    let mut parents: IndexMap<String, Vec<&str>> = IndexMap::new();
    for (group, body) in &groups {
        body.get("groups").texts()?.into_iter().for_each(|child| parents.entry(child).or_default().push(group));
    }
    let (mut members, mut remarks) = (Vec::new(), Remarks::new());
    for (name, listed) in &hosts {
        let of_groups = listed.direct.iter().map(|group| groups[group].get("vars"));
        let layers =
            [spec.get("vars")].into_iter().chain(of_groups).chain([listed.own.clone()]).chain(of_config.clone());
        let layers: Vec<Field> = layers.map(Field::mapping).collect::<Result<_>>()?;
        remarks.extend(unread_keys(&listed.own.get("connector"))?);
        let mut vars = Arc::default();
        for layer in layers.iter().map(|layer| with_templates(layer.data(""))) {
            layer.as_map().into_iter().for_each(|layer| Hashes::Merge.overlay(&mut vars, layer));
        }
        let access = access(name, &layers, &vars)?;
        members.push(Member { name: name.as_str().into(), groups: listed.groups(&parents), access, vars });
    }
    notes.add(&inventory.file.name, remarks);
    Ok((inventory.file, members))
}

struct Listed<'a> {
    own: Field<'a>,
    /// The groups that name it, whose variables alone reach it.
    direct: IndexSet<&'a str>,
}

impl<'a> Listed<'a> {
    fn new(own: Field<'a>) -> Self {
        Self { own, direct: IndexSet::new() }
    }

    fn groups(&self, parents: &IndexMap<String, Vec<&'a str>>) -> Vec<Arc<str>> {
        let (mut all, mut visited) = (self.direct.clone(), 0);
        while let Some(&group) = all.get_index(visited) {
            all.extend(parents.get(group).into_iter().flatten());
            visited += 1;
        }
        all.into_iter().map(Arc::from).collect()
    }
}

fn unread_keys(connector: &Field) -> Result<Remarks> {
    let unread = connector.entries()?.into_iter().filter(|(key, _)| !CONNECTOR_KEYS.contains(key));
    let remark = |(key, field): (&str, Field)| {
        let remedy = format!("use one of these keys: {}", CONNECTOR_KEYS.join(", "));
        (field.line(), Remark::suspicious(format!("KubeKey ignores the connector's {key}"), remedy))
    };
    Ok(unread.map(remark).collect())
}

/// A Go template that only names variables reads the same in Jinja, but for its dots. Any other is left to fail
/// there, if a setting needs it.
fn with_templates(value: Value) -> Value {
    match value {
        Value::Unsafe(text) if text.contains("{{") => {
            Value::text(regex!(r"\{\{(-?) *\.([\w.]+) *(-?)\}\}").replace_all(&text, "{{$1 $2 $3}}").trim())
        }
        Value::List(items) => Value::List(items.iter().cloned().map(with_templates).collect()),
        Value::Map(map) => {
            Value::Map(Arc::new(map.iter().map(|(key, it)| (key.clone(), with_templates(it.clone()))).collect()))
        }
        other => other,
    }
}

fn access(name: &str, layers: &[Field], vars: &Map) -> Result<Access> {
    let field = |key: &str| {
        let mut given = layers.iter().rev().map(|layer| layer.get("connector").get(key));
        given.find(Field::is_set).unwrap_or_else(|| layers[0].get("connector").get(key))
    };
    let text = |key| Ok::<_, anyhow::Error>(field(key).text()?.map(|text| filled(&text, name, vars)));
    let address = text("host")?.unwrap_or_else(|| name.to_owned());
    let is_this_machine = || nix::unistd::gethostname().is_ok_and(|own| own == address.as_str());
    let kind = text("type")?;
    let (password, inline_key) = (text("password")?.map(Secret::new), text("private_key_content")?.map(Secret::new));
    let templated = CONNECTOR_KEYS.into_iter().find(|key| matches!(text(key), Ok(Some(text)) if text.contains("{{")));
    let usual = ["id_ed25519", "id_ecdsa", "id_rsa"].map(|key| in_home(&format!("~/.ssh/{key}")));
    Ok(Access {
        is_local: match kind.as_deref() {
            None => address == LOCALHOST || is_this_machine() || is_own_address(&address),
            Some(kind) => kind == "local",
        },
        obstacle: match (templated, kind.filter(|kind| kind != "ssh" && kind != "local")) {
            (Some(key), _) => Some(format!("connector.{key} is a template that gapcheck cannot render")),
            (_, Some(kind)) => Some(format!("connector.type is {kind:?}; gapcheck speaks ssh and local")),
            _ => None,
        },
        port: field("port").number_from(text("port")?.filter(|port| !port.contains("{{")))?,
        user: text("user")?,
        // KubeKey does not expand `~`, and OpenSSH would.
        key_files: text("private_key")?.iter().map(|path| Path::new(".").join(path).display().to_string()).collect(),
        usual_keys: usual.into_iter().filter(|path| inline_key.is_none() && Path::new(path).exists()).collect(),
        address,
        password,
        inline_key: inline_key.map(|key| (key, None)),
        ..Access::default()
    })
}

/// With the plain references to the host's own variables filled in.
fn filled(text: &str, name: &str, vars: &Map) -> String {
    let value = |found: &regex::Captures| {
        let mut steps = found[1].split('.');
        let top = steps.next().and_then(|step| vars.get(step));
        let value = steps.fold(top, |value, step| value?.as_map()?.get(step)).and_then(Value::python_text);
        value.or_else(|| (&found[1] == "inventory_hostname").then(|| name.to_owned())).unwrap_or(found[0].to_owned())
    };
    regex!(r"\{\{-? *\.([\w.]+) *-?\}\}").replace_all(text, value).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connectors_password_and_port_may_name_variables() {
        let text = "kind: Inventory\nspec:\n  vars: {word: sesame, door: 2222}\n  hosts:\n    \
                    a: {connector: {type: ssh, password: '{{ .word }}', port: '{{ .door }}'}}\n";
        let files = [File { path: "c.yaml".into(), name: "c.yaml".into(), text: text.into(), legacy: None }];
        let mut notes = Notes::default();
        let parsed = documents::of_all(&files, false, &mut notes).unwrap();
        let (_, members) = read(&parsed, &mut notes).unwrap();
        let access = &members[0].access;
        assert_eq!(access.password.as_ref().map(Secret::expose), Some("sesame"));
        assert_eq!((access.port, access.obstacle.as_deref()), (Some(2222), None));
    }
}
