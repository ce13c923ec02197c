//! Renders the entries of files and images for one host.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use regex::regex;
use serde_json::Value as Json;
use wildmatch::WildMatch;

use super::rules::{Entries, Rules};
use super::{Fetcher, File, Gap, Image, Repository, Supply};
use crate::input::HostVars;
use crate::input::jinja::{RenderError, RenderErrorKind};
use crate::input::tree::Tree;
use crate::input::value::{Map, Value};
use crate::util::credentials;
use crate::util::location::file_name;
use crate::util::secret::Secret;

/// A chain of variables that each start with the next is never longer in practice.
const MAX_CHAIN: usize = 8;

/// `is_delegate` says that this host is the one that `Supply::fetcher` names, and so fetches for all.
pub fn render(rules: &Rules, tree: Option<&Tree>, vars: &HostVars, is_delegate: bool) -> Supply {
    let mut list = List { rules, tree, vars, is_delegate, groups: Vec::new(), supply: Supply::default() };
    list.groups = vars.get("group_names").ok().flatten().iter().flat_map(texts).collect();
    list.add_fetcher();
    let table = list.table();
    let has_own_list = tree.is_some() && rules.table.is_none() && !rules.further.is_empty();
    list.supply.is_complete = !table.is_empty() || has_own_list || rules.is_complete;
    if !table.is_empty() {
        for (name, entry) in table.iter() {
            list.add(&name.name, &entry.as_map().cloned().unwrap_or_default(), true);
        }
    } else if tree.is_none() {
        list.add_own(&rules.without_tree, &table);
        let patterns: Vec<_> = rules.address_variables.iter().map(|pattern| WildMatch::new(pattern)).collect();
        list.supply.sets_addresses = !patterns.is_empty()
            && vars.names().iter().any(|name| patterns.iter().any(|pattern| pattern.matches(name)));
    }
    list.add_own(&rules.further, &table);
    list.add_registries();
    list.supply
}

struct List<'a> {
    rules: &'a Rules,
    tree: Option<&'a Tree>,
    vars: &'a HostVars,
    is_delegate: bool,
    groups: Vec<String>,
    supply: Supply,
}

impl List<'_> {
    fn add_fetcher(&mut self) {
        let Some(template) = self.rules.fetched_by.as_ref().filter(|_| !self.is_delegate) else { return };
        match self.vars.render(&Value::text(template)).as_ref().map(text) {
            Ok(None) => {}
            Ok(Some(host)) if host == "localhost" => self.supply.fetcher = Fetcher::Control,
            Ok(Some(host)) => self.supply.fetcher = Fetcher::Host(host),
            Err(error) => self.add_gap("the host that fetches", error, false, false),
        }
    }

    /// Empty without a tree, or with a gap that says why.
    fn table(&mut self) -> Arc<Map> {
        let Some((name, tree)) = self.rules.table.as_ref().zip(self.tree) else { return Arc::default() };
        let table = match self.vars.written(name) {
            Some(table @ Value::Map(_)) => Ok(Some(table)),
            _ => self.vars.get(name).map(|table| table.as_ref().map(Value::from)),
        };
        match table {
            Ok(Some(Value::Map(table))) if !table.is_empty() => return table,
            Ok(_) => self.supply.gaps.push(Gap {
                name: name.clone(),
                place: Some(tree.root().display().to_string()),
                cause: format!("no role's defaults give the mapping \"{name}\""),
                stops_installer: false,
                is_image: false,
            }),
            Err(error) => self.add_gap(name, &error, true, false),
        }
        Arc::default()
    }

    fn add_own(&mut self, entries: &Entries, table: &Map) {
        for (name, own) in entries {
            let role = own.get("if_role").and_then(Json::as_str);
            let mut entry = match own.get("like").and_then(Json::as_str).map(|like| table.get(like)) {
                _ if role.is_some_and(|role| self.tree.and_then(|tree| tree.role(role)).is_none()) => continue,
                Some(Some(Value::Map(like))) => Map::clone(like),
                Some(_) => continue,
                None => Map::new(),
            };
            entry.extend(own.iter().map(|(key, value)| (key.as_str().into(), value.into())));
            self.add(name, &entry, false);
        }
    }

    fn add(&mut self, name: &str, entry: &Map, is_of_tree: bool) {
        let is_image = self.field(entry, "container").is_ok_and(|flag| is_on(&flag));
        // Ansible renders the whole table before it chooses, so a flaw in an unused entry stops it too.
        let mut flaws = entry.values().filter(|_| is_of_tree).filter_map(|value| self.vars.render(value).err());
        let flaw = flaws.find(|error| error.kind == RenderErrorKind::Undefined);
        let Some(error) = self.try_add(name, entry).err().or(flaw) else { return };
        let unset = entry.get("url").and_then(leading_variable).filter(|name| !self.vars.is_set_by_user(name));
        match unset {
            Some(variable) if self.tree.is_none() => self.supply.unset_addresses.push(variable),
            _ => self.add_gap(name, &error, is_of_tree, is_image),
        }
    }

    fn try_add(&mut self, name: &str, entry: &Map) -> Result<(), RenderError> {
        let is_own = texts(&self.field(entry, "groups")?).iter().any(|group| self.is_in(group));
        if !(is_own || self.is_delegate) || !is_on(&self.field(entry, "enabled")?) {
            return Ok(());
        }
        let field = |key| self.field(entry, key).map(|value| text(&value));
        let skips = |condition: &Option<String>| match condition {
            Some(condition) if !self.rules.never_skipped.iter().any(|own| own == name) => self.vars.holds(condition),
            _ => Ok(false),
        };
        let (name, is_for_others) = (name.to_owned(), !is_own);
        if is_on(&self.field(entry, "container")?) {
            let is_tagged_apart = entry.contains_key("tag");
            let version = match field("sha256")? {
                Some(digest) => format!("@sha256:{digest}"),
                None if !is_tagged_apart => String::new(),
                None => format!(":{}", field("tag")?.unwrap_or_default()),
            };
            let image = Image {
                name,
                reference: credentials::masked_image(&(field("repo")?.unwrap_or_default() + &version)),
                variable: self.source_of(entry.get("repo")),
                is_preloaded: skips(&self.rules.skips_images)?,
                is_later: entry.contains_key("later"),
                tag_may_differ: entry.contains_key("usual_tag"),
                is_for_others,
            };
            merge(&mut self.supply.images, image, |it| (&it.reference, &mut it.is_for_others));
            return Ok(());
        }
        let urls = match self.field(entry, "url")? {
            list @ Json::Array(_) => texts(&list),
            one => vec![text(&one).unwrap_or_default()],
        };
        let mut found = Vec::new();
        for url in urls {
            let (url, in_url) = split_login(&url);
            let login = match field("username")? {
                Some(user) => Some(format!("{user}:{}", field("password")?.unwrap_or_default())),
                None => in_url,
            };
            let checksum = field("checksum")?.or(field("sha256")?.map(|digest| format!("sha256:{digest}")));
            let variable = self.source_of(entry.get("url"));
            let file = File {
                name: name.clone(),
                url,
                is_set: variable.as_ref().is_some_and(|name| self.vars.is_set_by_user(name)),
                variable,
                // It can also be the address of a list of checksums.
                checksum: checksum.map(|it| it.to_lowercase()).filter(|it| regex!(r"^\w+:[0-9a-f]+$").is_match(it)),
                destination: field("dest")?.map(|path| self.in_cache(path)).transpose()?,
                has_login: login.is_some(),
                login: login.map(Secret::new),
                is_preloaded: skips(&self.rules.skips_files)?,
                is_for_others,
            };
            found.push(file);
        }
        let files = if entry.contains_key("carried") { &mut self.supply.carried } else { &mut self.supply.files };
        found.into_iter().for_each(|file| merge(files, file, |it| (&it.url, &mut it.is_for_others)));
        Ok(())
    }

    fn field(&self, entry: &Map, key: &str) -> Result<Json, RenderError> {
        entry.get(key).map_or(Ok(Json::Null), |value| self.vars.render(value))
    }

    fn in_cache(&self, path: String) -> Result<String, RenderError> {
        let cache = self.rules.cache.as_ref().filter(|_| self.is_delegate || self.supply.fetcher != Fetcher::Itself);
        let folder = cache.map(|template| self.vars.render(&Value::text(template))).transpose()?;
        Ok(folder.as_ref().and_then(text).map(|folder| format!("{folder}/{}", file_name(&path))).unwrap_or(path))
    }

    fn is_in(&self, group: &String) -> bool {
        self.rules.groups.get(group).into_iter().flatten().chain([group]).any(|name| self.groups.contains(name))
    }

    /// The variable to change: the first that the user has set among those that the value starts with, or the last.
    fn source_of(&self, value: Option<&Value>) -> Option<String> {
        let next = |name: &String| {
            let inner = leading_variable(&self.vars.written(name).filter(|_| !self.vars.is_set_by_user(name))?)?;
            self.vars.written(&inner).map(|_| inner)
        };
        std::iter::successors(leading_variable(value?), next).take(MAX_CHAIN).last()
    }

    fn add_registries(&mut self) {
        for (variable, condition) in &self.rules.registries {
            if let (Ok(true), Ok(Some(Json::String(address)))) = (self.vars.holds(condition), self.vars.get(variable)) {
                let address = credentials::masked_image(&address);
                let is_set = self.vars.is_set_by_user(variable);
                self.supply.registries.push(Repository { address, variable: variable.clone(), is_set });
            }
        }
    }

    fn add_gap(&mut self, name: &str, error: &RenderError, is_of_tree: bool, is_image: bool) {
        let gap = Gap {
            name: name.to_owned(),
            place: self.vars.place_of(error),
            cause: error.cause.clone(),
            stops_installer: is_of_tree && error.kind == RenderErrorKind::Undefined,
            is_image,
        };
        self.supply.gaps.push(gap);
    }
}

/// Adds an item, unless the list has one at the same address.
fn merge<T>(items: &mut Vec<T>, mut new: T, parts: fn(&mut T) -> (&String, &mut bool)) {
    let (address, is_for_others) = parts(&mut new);
    match items.iter_mut().map(parts).find(|(known, _)| *known == address) {
        Some((_, known)) => *known &= *is_for_others,
        None => items.push(new),
    }
}

/// Python's truth, as `when` without `bool` has it: the text `false` is on. Only `False` is read back as a boolean.
fn is_on(value: &Json) -> bool {
    !Value::from(value).is_falsy() && value != "False"
}

/// `None` for the ways in which a table says that there is nothing.
fn text(value: &Json) -> Option<String> {
    let value = Some(Value::from(value)).filter(|value| !value.is_falsy())?;
    Some(value.python_text()?.trim().to_owned()).filter(|text| !matches!(text.as_str(), "" | "None" | "0"))
}

fn texts(list: &Json) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(text).collect()
}

/// `a` of `{{ a }}/b`.
fn leading_variable(value: &Value) -> Option<String> {
    Some(regex!(r"^\{\{\s*([A-Za-z_]\w*)").captures(value.as_str()?)?[1].to_owned())
}

/// The address without its user and password, and those.
fn split_login(url: &str) -> (String, Option<String>) {
    let Some(found) = regex!(r"^(\w+://)([^/]*)@(.*)$").captures(url) else { return (url.to_owned(), None) };
    let (_, [scheme, login, rest]) = found.extract();
    (format!("{scheme}{rest}"), Some(percent_decode_str(login).decode_utf8_lossy().into_owned()))
}
