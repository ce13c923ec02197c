//! YAML and JSON inventories: groups that hold `hosts`, `vars` and `children`.

use std::sync::Arc;

use super::address;
use super::graph::{Graph, GroupId};
use crate::input::lints;
use crate::input::notes::{Fault, Remark, Remarks};
use crate::input::value::{Key, Map, Value};
use crate::util::suggest::did_you_mean;

const SECTIONS: [&str; 3] = ["hosts", "vars", "children"];

pub fn parse(document: &Value, graph: &mut Graph, remarks: &mut Remarks) -> Result<(), Fault> {
    let groups = match document {
        empty if empty.is_falsy() => return Err(Fault::new(1, "the file is empty")),
        Value::Map(groups) => groups,
        other => return Err(Fault::new(1, format!("an inventory is a mapping of groups, not {}", other.kind()))),
    };
    if let Some((key, _)) = groups.get_key_value("plugin").filter(|(_, plugin)| !plugin.is_falsy()) {
        let remedy = "save its hosts with `ansible-inventory --list --yaml`, and name that file";
        return Err(at(key, format!("this configures an inventory plugin, which only Ansible can run; {remedy}")));
    }
    let mut reader = Reader { graph, remarks };
    groups.iter().try_for_each(|(name, body)| reader.group(name, body).map(drop))
}

fn at(key: &Key, cause: impl std::fmt::Display) -> Fault {
    Fault::new(key.line as usize, cause)
}

struct Reader<'a> {
    graph: &'a mut Graph,
    remarks: &'a mut Remarks,
}

impl Reader<'_> {
    fn skip(&mut self, key: &Key, cause: String, remedy: String) {
        self.remarks.push((key.line as usize, Remark::suspicious(cause, remedy)));
    }

    /// `None` when Ansible skips the definition.
    fn group(&mut self, key: &Key, body: &Value) -> Result<Option<GroupId>, Fault> {
        let name = &key.name;
        if !matches!(body, Value::Map(_) | Value::Null) {
            let cause = format!("Ansible skips the group \"{name}\", because it is {}", body.kind());
            self.skip(key, cause, "give it hosts:, vars: or children:".into());
            return Ok(None);
        }
        if !key.is_text {
            return Err(at(key, format!("the group name {name} is not text; quote it")));
        }
        let group = self.graph.add_group(name).map_err(|error| at(key, error))?;
        let Value::Map(body) = body else { return Ok(Some(group)) };

        let mut sections = Vec::new();
        for (section, content) in body.iter() {
            match content {
                _ if !SECTIONS.contains(&&*section.name) => {
                    let cause = format!("Ansible skips \"{}\" in the group \"{name}\"", section.name);
                    let hint = did_you_mean(&section.name, SECTIONS);
                    self.skip(section, cause, format!("move it under hosts:, vars: or children:{hint}"));
                }
                Value::Null => {}
                Value::Map(entries) => sections.push((section, entries.clone())),
                Value::Text(only) | Value::Unsafe(only) => {
                    if &*section.name == "vars" {
                        let cause =
                            format!("Ansible takes all the vars of the group \"{name}\" as one variable's name");
                        let remark = Remark::fatal(cause, "write \"name: value\" on each line");
                        self.remarks.push((section.line as usize, remark));
                    }
                    let only = Key { name: only.clone(), ..section.clone() };
                    sections.push((section, Arc::new(Map::from([(only, Value::Null)]))));
                }
                Value::List(_) if &**name == "spec" => {
                    return Err(at(
                        section,
                        "this looks like an installer's cluster file; name the file itself with -i".to_owned(),
                    ));
                }
                other => {
                    let what = format!("\"{}\" of the group \"{name}\" is {}", section.name, other.kind());
                    return Err(at(section, format!("{what}, but must be a mapping: write \"name:\", not \"- name\"")));
                }
            }
        }
        for (section, entries) in sections {
            for (key, value) in entries.iter() {
                match &*section.name {
                    "hosts" => self.hosts(group, key, value)?,
                    "vars" => self.graph.set_group_var(group, key, value).map_err(|error| at(key, error))?,
                    _ => self.child(group, key, value)?,
                }
            }
        }
        Ok(Some(group))
    }

    fn child(&mut self, parent: GroupId, key: &Key, body: &Value) -> Result<(), Fault> {
        let child = self.group(key, body)?.or_else(|| self.graph.groups.get_index_of(&*key.name));
        let child = child.ok_or_else(|| at(key, format!("the group \"{}\" is {}", key.name, body.kind())))?;
        self.graph.add_child(parent, child).map_err(|error| at(key, error))
    }

    fn hosts(&mut self, group: GroupId, key: &Key, vars: &Value) -> Result<(), Fault> {
        if !key.is_text {
            return Err(at(key, format!("the host name {} is not text; quote it", key.name)));
        }
        let (names, port) = address::expand(&key.name).map_err(|error| at(key, error))?;
        let remark = lints::in_host(&key.name, &names);
        self.remarks.extend(remark.map(|remark| (key.line as usize, remark)));
        let vars = match vars {
            Value::Map(vars) => vars.clone(),
            none if none.is_falsy() => Arc::default(),
            other => {
                return Err(at(key, format!("the variables of \"{}\" are {}, not a mapping", key.name, other.kind())));
            }
        };
        for name in names {
            let host = self.graph.add_host(&name, group, port).map_err(|error| at(key, error))?;
            self.graph.set_host_vars(host, &vars).map_err(|error| at(key, error))?;
        }
        Ok(())
    }
}
