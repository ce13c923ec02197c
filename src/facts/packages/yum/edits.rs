//! The `.repo` files after the installer's edits.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use wildmatch::WildMatch;

use crate::facts::Readings;
use crate::model::Fact;
use crate::plan::supply::Edit;

/// Each file's path and text, in the order in which the manager reads them. Only an edited text is owned.
pub fn repository_files<'a, 'b>(
    readings: &'a Readings,
    folders: &[String],
    edits: impl Iterator<Item = &'b Edit> + Clone,
) -> Fact<Vec<(String, Cow<'a, str>)>> {
    let mut all = Vec::new();
    for folder in folders {
        let own = readings.files(&format!("{folder}/*.repo"))?.into_iter();
        let mut files: BTreeMap<String, Cow<str>> = own.map(|(path, text)| (path.to_owned(), text.into())).collect();
        let is_here = |edit: &&Edit| edit.file().rsplit_once('/').is_some_and(|(parent, _)| parent == folder);
        for edit in edits.clone().filter(is_here) {
            let old = files.get(edit.file()).map_or("", |text| text);
            let new = match edit {
                Edit::Remove { file } => {
                    files.retain(|path, _| !WildMatch::new(file).matches(path));
                    continue;
                }
                Edit::Write { text, .. } => text.clone(),
                Edit::Section { id, text, .. } => format!("{}\n{text}", without_section(old, id)),
                Edit::Option { id, name, value, .. } => with_option(old, id, name, value.as_deref()),
            };
            files.insert(edit.file().to_owned(), new.into());
        }
        all.extend(files);
    }
    Ok(all)
}

/// The lines of a section, with its header.
fn section(lines: &[&str], id: &str) -> Option<Range<usize>> {
    let header = format!("[{id}]");
    let start = lines.iter().position(|line| line.trim_start().starts_with(&header))?;
    let length = lines[start + 1..].iter().take_while(|line| !line.trim_start().starts_with('[')).count();
    Some(start..start + 1 + length)
}

fn without_section(text: &str, id: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.drain(section(&lines, id).unwrap_or_default());
    lines.join("\n")
}

/// Sets an option, or without a value removes it.
pub fn with_option(text: &str, id: &str, name: &str, value: Option<&str>) -> String {
    let (mut lines, new): (Vec<&str>, _) = (text.lines().collect(), value.map(|value| format!("{name}={value}")));
    let Some(range) = section(&lines, id) else {
        return new.map_or_else(|| text.to_owned(), |new| format!("{text}\n[{id}]\n{new}"));
    };
    let is_other = |line: &&str| line.split_once('=').is_none_or(|(key, _)| key.trim() != name);
    let kept: Vec<&str> = lines[range.clone()].iter().copied().filter(is_other).chain(new.as_deref()).collect();
    lines.splice(range, kept);
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::packages::samples::yum_node;

    #[test]
    fn an_option_changes_in_its_own_section_alone() {
        let text = "[main]\nproxy = a\nproxy_username=u\n[other]\nproxy=b";
        assert_eq!(with_option(text, "main", "proxy", None), "[main]\nproxy_username=u\n[other]\nproxy=b");
        assert_eq!(with_option(text, "other", "proxy", Some("c")), text.replace("=b", "=c"));
        assert_eq!(with_option("", "main", "proxy", Some("c")), "\n[main]\nproxy=c");
    }

    #[test]
    fn edits_apply_in_their_order() {
        let node = yum_node("dnf", "", &["[a]\nx=1\n[b]\nx=2", "[c]\nx=3"]);
        let after = |edits: &[Edit]| {
            let files = repository_files(&node, &["/etc/yum.repos.d".into()], edits.iter()).unwrap();
            files.into_iter().map(|(_, text)| text.into_owned()).collect::<Vec<_>>()
        };
        let section = Edit::Section { file: "/etc/yum.repos.d/0.repo".into(), id: "a".into(), text: "[a]\ny=1".into() };
        assert_eq!(after(std::slice::from_ref(&section)), ["[b]\nx=2\n[a]\ny=1", "[c]\nx=3"]);
        assert_eq!(after(&[Edit::Remove { file: "/etc/yum.repos.d/*".into() }, section]), ["\n[a]\ny=1"]);
        assert_eq!(after(&[Edit::Write { file: "/etc/elsewhere/x.repo".into(), text: "[x]".into() }]).len(), 2);
    }
}
