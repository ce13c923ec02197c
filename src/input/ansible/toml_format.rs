//! TOML inventories, which differ from YAML ones in listing a group's children by name.

use std::sync::Arc;

use toml::de::{DeTable, DeValue};

use crate::input::notes::{Fault, Remarks};
use crate::input::text::{Decoded, line_after};
use crate::input::value::{Key, Map, Value};

/// The file in the shape of a YAML inventory, with a remark wherever Ansible would not read it so.
pub fn parse(file: &Decoded) -> Result<(Value, Remarks), Fault> {
    let table = DeTable::parse(&file.text).map_err(|error| {
        let line = error.span().and_then(|span| file.text.get(..span.start)).map_or(0, line_after);
        Fault::new(line, format!("not valid TOML: {}", error.message()))
    })?;
    let lines = Lines(memchr::memchr_iter(b'\n', file.text.as_bytes()).collect());
    let mut groups = mapping(table.get_ref(), &lines)?;
    for (name, group) in &mut groups {
        if let Value::Map(sections) = group {
            reshape(name, Arc::make_mut(sections))?;
        }
    }
    let groups = Value::Map(Arc::new(groups));
    if file.is_secret {
        groups.remember_secrets("");
    }
    let mut remarks = file.remarks_on_marks();
    remarks.extend(file.legacy_lines.first().map(|line| (*line, file.legacy_remark("refuses the file"))));
    Ok((groups, remarks))
}

/// Where each line ends, so that a key's line costs no pass over the text.
struct Lines(Vec<usize>);

impl Lines {
    fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|end| *end < offset)
    }
}

/// Turns the list of a group's children into a mapping.
fn reshape(group: &Key, sections: &mut Map) -> Result<(), Fault> {
    for (section, content) in sections {
        let line = section.line as usize;
        let refuse =
            |wanted| Fault::new(line, format!("\"{}\" of the group \"{}\" must be {wanted}", section.name, group.name));
        match (&*section.name, &*content) {
            ("children", Value::List(names)) => {
                let children = names.iter().map(|name| Some((name.clone().into_key(line)?, Value::Null)));
                *content =
                    Value::Map(Arc::new(children.collect::<Option<_>>().ok_or_else(|| refuse("a list of names"))?));
            }
            ("children", _) => return Err(refuse("a list of names")),
            ("hosts" | "vars", Value::Map(_)) => {}
            ("hosts" | "vars", _) => return Err(refuse("a table")),
            _ => {}
        }
    }
    Ok(())
}

fn mapping(table: &DeTable<'_>, lines: &Lines) -> Result<Map, Fault> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    let mut map = Map::with_capacity(entries.len());
    for (key, item) in entries {
        let line = lines.at(key.span().start);
        let key = Key { line: line as u32, ..Key::from(&**key.get_ref()) };
        map.insert(key, value(item.get_ref(), line, lines)?);
    }
    Ok(map)
}

fn value(item: &DeValue<'_>, line: usize, lines: &Lines) -> Result<Value, Fault> {
    let unreadable = || Fault::new(line, "a number cannot be read");
    Ok(match item {
        DeValue::String(text) => Value::text(text),
        DeValue::Integer(number) => {
            let digits = number.as_str().trim_start_matches(['+', '-']);
            Value::integer(number.as_str().starts_with('-'), digits, number.radix()).ok_or_else(unreadable)?
        }
        DeValue::Float(number) => Value::Float(number.as_str().parse().map_err(|_| unreadable())?),
        DeValue::Boolean(flag) => Value::Bool(*flag),
        DeValue::Datetime(moment) => Value::text(&moment.to_string().replace('Z', "+00:00")),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| value(item.get_ref(), line, lines)).collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => Value::Map(Arc::new(mapping(table, lines)?)),
    })
}
