//! What `ansible-inventory --list` and `--graph` print.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use super::Inventory;
use super::graph::{ALL, GroupId};
use super::vars::Layers;
use crate::input::value::{Value, python_float};

/// Names that belong to Ansible, and that it leaves out of a listing.
const RESERVED: [&str; 33] = [
    "ansible_async_path",
    "ansible_collection_name",
    "ansible_config_file",
    "ansible_dependent_role_names",
    "ansible_diff_mode",
    "ansible_facts",
    "ansible_forks",
    "ansible_inventory_sources",
    "ansible_limit",
    "ansible_play_batch",
    "ansible_play_hosts",
    "ansible_play_hosts_all",
    "ansible_play_role_names",
    "ansible_playbook_python",
    "ansible_role_name",
    "ansible_role_names",
    "ansible_run_tags",
    "ansible_skip_tags",
    "ansible_verbosity",
    "ansible_version",
    "group_names",
    "groups",
    "hostvars",
    "inventory_dir",
    "inventory_file",
    "inventory_hostname",
    "inventory_hostname_short",
    "play_hosts",
    "playbook_dir",
    "role_name",
    "role_names",
    "role_path",
    "role_uuid",
];

impl Inventory {
    /// Writes JSON for these hosts, one at a time: a listing can be far larger than the inventory.
    pub fn write_list(&self, hosts: &[&str], out: &mut dyn Write) -> io::Result<()> {
        let graph = &self.data.graph;
        let chosen: HashSet<_> = hosts.iter().copied().collect();
        let mut json = Json { out, depth: 0, is_first: true };
        json.open("{")?;
        json.key("_meta")?.open("{")?;
        json.key("hostvars")?.open("{")?;
        let mut sorted = hosts.to_vec();
        sorted.sort_unstable();
        for host in sorted {
            let vars = Layers::new(&self.data, host);
            let mut written = vars.as_written();
            written.retain(|name, _| !RESERVED.contains(name));
            if !written.is_empty() {
                json.key(host)?.object(written.iter().map(|(name, value)| (*name, value)))?;
            }
        }
        json.close("}")?;
        json.key("profile")?.text("inventory_legacy")?;
        json.close("}")?;

        for (name, group) in BTreeMap::from_iter(&graph.groups) {
            let children = group.children.iter().map(|child| graph.group_name(*child));
            let hosts = group.hosts.iter().map(|host| graph.host_name(*host));
            let hosts = hosts.filter(|host| &**name != "all" && chosen.contains(host));
            let lists: [(_, Vec<_>); 2] =
                [("children", children.map(Value::text).collect()), ("hosts", hosts.map(Value::text).collect())];
            let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
            let lists: Vec<_> = lists.map(|(key, names)| (key, Value::List(names.into()))).collect();
            if !lists.is_empty() {
                json.key(name)?.object(lists.iter().map(|(key, names)| (*key, names)))?;
            }
        }
        json.close("}")?;
        writeln!(out)
    }

    pub fn write_graph(&self, hosts: &[&str], out: &mut dyn Write) -> io::Result<()> {
        self.write_branch(ALL, 0, &hosts.iter().copied().collect(), out)
    }

    fn write_branch(&self, id: GroupId, depth: usize, chosen: &HashSet<&str>, out: &mut dyn Write) -> io::Result<()> {
        let graph = &self.data.graph;
        let twig = |depth| if depth == 0 { String::new() } else { "  |".repeat(depth) + "--" };
        writeln!(out, "{}@{}:", twig(depth), graph.group_name(id))?;
        let group = &graph.groups[id];
        group.children.iter().try_for_each(|child| self.write_branch(*child, depth + 1, chosen, out))?;
        let hosts = group.hosts.iter().map(|host| graph.host_name(*host));
        let mut hosts = hosts.filter(|host| id != ALL && chosen.contains(host));
        hosts.try_for_each(|host| writeln!(out, "{}{host}", twig(depth + 1)))
    }
}

/// Python's JSON, which has integers of any size, `Infinity` and `NaN`.
struct Json<'a> {
    out: &'a mut dyn Write,
    depth: usize,
    is_first: bool,
}

impl Json<'_> {
    fn raw(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(text.as_bytes())
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        serde_json::to_writer(&mut *self.out, text).map_err(io::Error::from)
    }

    fn new_line(&mut self) -> io::Result<()> {
        self.raw("\n")?;
        (0..self.depth).try_for_each(|_| self.raw("    "))
    }

    fn open(&mut self, bracket: &str) -> io::Result<()> {
        (self.depth, self.is_first) = (self.depth + 1, true);
        self.raw(bracket)
    }

    fn close(&mut self, bracket: &str) -> io::Result<()> {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_first) {
            self.new_line()?;
        }
        self.raw(bracket)
    }

    fn item(&mut self) -> io::Result<&mut Self> {
        if !std::mem::take(&mut self.is_first) {
            self.raw(",")?;
        }
        self.new_line().map(|()| self)
    }

    fn key(&mut self, key: &str) -> io::Result<&mut Self> {
        self.item()?.text(key)?;
        self.raw(": ").map(|()| self)
    }

    fn object<'v>(&mut self, entries: impl IntoIterator<Item = (&'v str, &'v Value)>) -> io::Result<()> {
        self.open("{")?;
        entries.into_iter().try_for_each(|(key, value)| self.key(key)?.value(value))?;
        self.close("}")
    }

    fn value(&mut self, value: &Value) -> io::Result<()> {
        match value {
            Value::Null => self.raw("null"),
            Value::Bool(flag) => write!(self.out, "{flag}"),
            Value::Int(number) => write!(self.out, "{number}"),
            Value::BigInt(digits) => self.raw(digits),
            Value::Float(number) => self.raw(&python_float(*number).replace("inf", "Infinity").replace("nan", "NaN")),
            Value::Text(text) => self.text(text),
            Value::Unsafe(text) => self.object([("__ansible_unsafe", &Value::Text(text.clone()))]),
            Value::Vault(text) => self.object([("__ansible_vault", &Value::Text(text.clone()))]),
            Value::List(items) => {
                self.open("[")?;
                items.iter().try_for_each(|item| self.item()?.value(item))?;
                self.close("]")
            }
            Value::Map(map) => {
                self.object(map.iter().map(|(key, value)| (&*key.name, value)).collect::<BTreeMap<_, _>>())
            }
        }
    }
}
