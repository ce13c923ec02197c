//! Ansible's filters and tests for lists and mappings.

use indexmap::{IndexMap, IndexSet};
use jmespath::JmespathError;
use minijinja::value::{Kwargs, Rest, ValueKind};
use minijinja::{Environment, Error, State, Value as Jinja};
use regex::{Captures, regex};

use super::scope::{Scope, invalid};
use super::{defined, items, settle, to_json};
use crate::input::value::Value;

pub fn add_to(environment: &mut Environment<'_>) {
    environment.add_function("dict", dict);
    environment.add_filter("join", join);
    environment.add_filter("extract", extract);
    environment.add_filter("flatten", |list: Jinja, levels: Option<usize>, options: Kwargs| {
        let levels = levels.or(options.get("levels")?).unwrap_or(usize::MAX);
        let mut flat = flatten(&settle(&list, 0)?, levels)?;
        if options.get::<Option<bool>>("skip_nulls")? != Some(false) {
            flat.retain(|item| !item.is_none() && !matches!(item.as_str(), Some("None" | "null")));
        }
        Ok::<_, Error>(Jinja::from_iter(flat))
    });
    environment.add_filter("union", |a: Jinja, b: Jinja| sets(&a, &b, |a, b| a.union(b).collect::<Jinja>()));
    environment.add_filter("intersect", |a: Jinja, b: Jinja| sets(&a, &b, |a, b| a.intersection(b).collect::<Jinja>()));
    environment.add_filter("difference", |a: Jinja, b: Jinja| sets(&a, &b, |a, b| a.difference(b).collect::<Jinja>()));
    environment.add_filter("combine", combine);
    environment.add_filter("json_query", json_query);
    environment.add_filter("dict2items", |map: Jinja, options: Kwargs| {
        let name = |option, usual| options.get::<Option<&str>>(option).map(|name| name.unwrap_or(usual));
        let (key_name, value_name) = (name("key_name", "key")?, name("value_name", "value")?);
        let item = |(key, value)| Jinja::from_pairs([(key_name, key), (value_name, value)]);
        pairs(&map).map(|pairs| pairs.into_iter().map(item).collect::<Jinja>())
    });
    environment.add_filter("dict", |list: Jinja| {
        let pair = |item: &Jinja| match &items(item)?[..] {
            [key, value] => Ok((key.clone(), value.clone())),
            _ => Err(invalid("the filter dict takes pairs")),
        };
        items(&list)?.iter().map(pair).collect::<Result<Vec<_>, Error>>().map(Jinja::from_pairs)
    });
    environment.add_test("all", |list: Jinja| items(&list).map(|items| items.iter().all(Jinja::is_true)));
    environment.add_test("any", |list: Jinja| items(&list).map(|items| items.iter().any(Jinja::is_true)));
    environment.add_filter("items2dict", |list: Jinja| {
        let pair = |item: &Jinja| Ok((item.get_attr("key")?, item.get_attr("value")?));
        items(&list)?.iter().map(pair).collect::<Result<Vec<_>, Error>>().map(Jinja::from_pairs)
    });
    environment.add_test("sequence", |value: Jinja| {
        matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable | ValueKind::Map | ValueKind::String)
    });
    environment.add_test("subset", |a: Jinja, b: Jinja| sets(&a, &b, IndexSet::is_subset));
    environment.add_test("superset", |a: Jinja, b: Jinja| sets(&a, &b, IndexSet::is_superset));
    environment.add_test("contains", |whole: Jinja, part: Jinja| match whole.as_str().zip(part.as_str()) {
        Some((whole, part)) => Ok(whole.contains(part)),
        None => items(&whole).map(|items| items.contains(&part)),
    });
}

/// minijinja's own would print nothing for an undefined item.
fn join(list: Jinja, separator: Option<&str>, options: Kwargs) -> Result<String, Error> {
    let attribute = options.get::<Option<&str>>("attribute")?;
    options.assert_all_used()?;
    let text = |item: Jinja| {
        let part =
            attribute.iter().flat_map(|path| path.split('.')).try_fold(item, |whole, name| whole.get_attr(name))?;
        defined(&part).map(Jinja::to_string)
    };
    Ok(items(&list)?.into_iter().map(text).collect::<Result<Vec<_>, _>>()?.join(separator.unwrap_or("")))
}

fn json_query(state: &State, data: Jinja, query: &str) -> Result<Jinja, Error> {
    // Ansible's lets a literal be in Python's spelling, as a list is when it is put into text.
    let query = regex!("`[^`]*`").replace_all(query, |literal: &Captures| literal[0].replace('\'', "\""));
    let (data, failed) = (to_json(&data)?, |error: JmespathError| invalid(format!("json_query: {}", error.reason)));
    let found = jmespath::compile(&query).and_then(|query| query.search(data)).map_err(failed)?;
    let found = serde_json::to_value(&*found).map_err(|error| invalid(error.to_string()))?;
    Ok(Scope::of(state)?.realise(&Value::literal(&found)))
}

fn extract(key: Jinja, container: Jinja, more: Option<Jinja>) -> Result<Jinja, Error> {
    let more = match more {
        Some(keys) if keys.kind() == ValueKind::Seq => items(&keys)?,
        other => other.into_iter().collect(),
    };
    let part = |whole: Jinja, key: &Jinja| if whole.is_undefined() { Ok(whole) } else { whole.get_item(key) };
    [key].iter().chain(&more).try_fold(container, part)
}

fn flatten(list: &Jinja, levels: usize) -> Result<Vec<Jinja>, Error> {
    let mut flat = Vec::new();
    for item in items(list)? {
        match item.kind() {
            ValueKind::Seq if levels > 0 => flat.extend(flatten(&item, levels - 1)?),
            _ => flat.push(item),
        }
    }
    Ok(flat)
}

fn sets<T>(a: &Jinja, b: &Jinja, operation: fn(&IndexSet<Jinja>, &IndexSet<Jinja>) -> T) -> Result<T, Error> {
    Ok(operation(&items(a)?.into_iter().collect(), &items(b)?.into_iter().collect()))
}

fn pairs(map: &Jinja) -> Result<IndexMap<Jinja, Jinja>, Error> {
    if defined(map)?.kind() != ValueKind::Map {
        return Err(invalid("a filter for mappings got something else"));
    }
    map.try_iter()?.map(|key| map.get_item(&key).map(|value| (key, value))).collect()
}

fn combine(maps: Rest<Jinja>, options: Kwargs) -> Result<Jinja, Error> {
    let recursive = options.get::<Option<bool>>("recursive")? == Some(true);
    let lists = options.get::<Option<&str>>("list_merge")?.unwrap_or("replace");
    options.assert_all_used()?;
    let maps = maps.iter().map(|map| if map.kind() == ValueKind::Seq { items(map) } else { Ok(vec![map.clone()]) });
    let maps = maps.collect::<Result<Vec<_>, _>>()?.concat();
    let empty = Jinja::from_pairs(IndexMap::<Jinja, Jinja>::new());
    maps.iter().try_fold(empty, |lower, higher| merge(&lower, higher, recursive, lists))
}

fn merge(lower: &Jinja, higher: &Jinja, recursive: bool, lists: &str) -> Result<Jinja, Error> {
    let mut merged = pairs(lower)?;
    for (key, value) in pairs(higher)? {
        let value = match merged.get(&key).filter(|old| old.kind() == value.kind()) {
            Some(old) if recursive && old.kind() == ValueKind::Map => merge(old, &value, true, lists)?,
            Some(old) if old.kind() == ValueKind::Seq => merge_lists(items(old)?, items(&value)?, lists)?.into(),
            _ => value,
        };
        merged.insert(key, value);
    }
    Ok(Jinja::from_pairs(merged))
}

fn merge_lists(mut old: Vec<Jinja>, new: Vec<Jinja>, way: &str) -> Result<Vec<Jinja>, Error> {
    if way.ends_with("_rp") {
        old.retain(|item| !new.contains(item));
    }
    match way {
        "replace" => Ok(new),
        "keep" => Ok(old),
        "append" | "append_rp" => Ok([old, new].concat()),
        "prepend" | "prepend_rp" => Ok([new, old].concat()),
        _ => Err(invalid("combine has no such list_merge")),
    }
}

/// Python's, which takes a list of pairs too.
fn dict(start: Option<Jinja>, options: Kwargs) -> Result<Jinja, Error> {
    let pair = |item: &Jinja| match &items(item)?[..] {
        [key, value] => Ok((key.clone(), value.clone())),
        _ => Err(invalid("dict() needs pairs")),
    };
    let mut all = match start {
        Some(map) if map.kind() == ValueKind::Map => pairs(&map)?,
        Some(list) => items(&list)?.iter().map(pair).collect::<Result<_, _>>()?,
        None => IndexMap::new(),
    };
    for name in options.args() {
        all.insert(name.into(), options.get(name)?);
    }
    Ok(Jinja::from_pairs(all))
}
