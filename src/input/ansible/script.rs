//! Executable inventories.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use indexmap::IndexSet;

use super::graph::{Graph, HostId};
use super::program;
use crate::input::value::{Map, Value};
use crate::input::yaml;

fn ask(path: &Path, args: &[&str]) -> Result<Arc<Map>> {
    let output = program::run(path, args)?;
    let what = format!("the output of {} {}", path.display(), args.join(" "));
    if args.starts_with(&["--host"]) && output.trim_ascii().is_empty() {
        return Ok(Arc::default());
    }
    let json = serde_json::from_slice(&output).with_context(|| format!("{what} cannot be read as JSON"))?;
    match yaml::from_json(&json).map_err(|fault| fault.in_file(&what))? {
        Value::Map(answer) => Ok(answer),
        other => bail!("{what} is {}, not a mapping", other.kind()),
    }
}

pub fn load(path: &Path, graph: &mut Graph) -> Result<()> {
    let listing = ask(path, &["--list"])?;
    let mut hosts = IndexSet::new();
    for (key, body) in listing.iter().filter(|(key, _)| &*key.name != "_meta") {
        add_group(graph, &key.name, body, &mut hosts)
            .with_context(|| format!("{}: the group \"{}\"", path.display(), key.name))?;
    }
    let all_vars = if let Some(Value::Map(meta)) = listing.get("_meta") { meta.get("hostvars") } else { None };
    for host in hosts {
        let name = graph.host_name(host);
        let vars = match all_vars {
            None => ask(path, &["--host", name])?,
            Some(Value::Map(all_vars)) => match all_vars.get(name) {
                None => continue,
                Some(Value::Map(vars)) => vars.clone(),
                Some(other) => bail!("{}: the variables of \"{name}\" are {}", path.display(), other.kind()),
            },
            Some(other) => bail!("{}: _meta.hostvars is {}, not a mapping", path.display(), other.kind()),
        };
        graph.set_host_vars(host, &vars)?;
    }
    Ok(())
}

fn add_group(graph: &mut Graph, name: &str, body: &Value, seen: &mut IndexSet<HostId>) -> Result<()> {
    let group = graph.add_group(name)?;
    let itself = Value::List(Arc::new([Value::text(name)]));
    let (hosts, vars, children) = match body {
        Value::Map(map) => match (map.get("hosts"), map.get("vars"), map.get("children")) {
            (None, None, None) => (Some(&itself), Some(body), None),
            sections => sections,
        },
        list => (Some(list), None, None),
    };
    for host in names(hosts).context("hosts must be a list of names")? {
        seen.insert(graph.add_host(host, group, None)?);
    }
    match vars {
        Some(Value::Map(vars)) => vars.iter().try_for_each(|(key, value)| graph.set_group_var(group, key, value))?,
        Some(other) => bail!("vars is {}, not a mapping", other.kind()),
        None => {}
    }
    for child in names(children).context("children must be a list of names")? {
        let child = graph.add_group(child)?;
        graph.add_child(group, child)?;
    }
    Ok(())
}

fn names(list: Option<&Value>) -> Option<Vec<&str>> {
    match list {
        None => Some(Vec::new()),
        Some(Value::List(items)) => items.iter().map(Value::as_str).collect(),
        Some(_) => None,
    }
}
