//! A file of several YAML documents, each known by its `kind`.

use anyhow::{Result, bail};
use regex::regex;

use super::field::Field;
use super::file::File;
use crate::input::notes::{Fault, Notes, Remark};
use crate::input::text::save_as_utf8;
use crate::input::value::Value;
use crate::input::yaml;

/// Each is parsed below as many empty lines as came before it.
const MAX_DOCUMENTS: usize = 1_000;

pub struct Document<'a> {
    pub file: &'a File,
    line: usize,
    value: Value,
    /// The first key that is repeated in one mapping.
    pub duplicate: Option<Fault>,
}

impl<'a> Document<'a> {
    pub fn top(&self) -> Field<'_> {
        Field::top(self.file, &self.value, self.line)
    }

    pub fn is(&self, kind: &str) -> bool {
        self.top().get("kind").value().as_str().is_some_and(|own| own.eq_ignore_ascii_case(kind))
    }

    pub fn is_of(&self, api: &str) -> bool {
        self.top().get("apiVersion").value().as_str().is_some_and(|own| own.starts_with(api))
    }
}

/// With `is_template`, the installer renders the text first. Only the Cluster must then be readable as it is.
pub fn of_all<'a>(files: &'a [File], is_template: bool, notes: &mut Notes) -> Result<Vec<Document<'a>>> {
    let mut documents = Vec::new();
    for file in files {
        let starts = regex!(r"(?m)^---(?:[ \t].*)?$").find_iter(&file.text).map(|marker| marker.start());
        let starts: Vec<usize> = [0].into_iter().chain(starts).chain([file.text.len()]).collect();
        if starts.len() > MAX_DOCUMENTS {
            bail!("{} is over the limit of 1,000 documents", file.name);
        }
        let mut before = 0;
        for part in starts.windows(2).map(|ends| &file.text[ends[0]..ends[1]]) {
            let template = regex!(r"(?m)^[^#\n]*\{\{").find(part).filter(|_| is_template);
            if let Some(found) = template.filter(|_| regex!(r"(?m)^kind: *Cluster\s*$").is_match(part)) {
                let line = before + part[..found.end()].lines().count();
                let cause = "this is a template, which gapcheck does not render; name a copy with the values filled in";
                return Err(Fault::new(line, cause).in_file(&file.name));
            } else if template.is_none() {
                let parsed = yaml::parse(&("\n".repeat(before) + part)).map_err(|fault| fault.in_file(&file.name))?;
                let (value, duplicate) = (parsed.value, parsed.first_duplicate);
                documents.push(Document { file, line: before + 1, value, duplicate });
            }
            before += part.matches('\n').count();
        }
        let remark = |(line, encoding)| {
            let cause = format!("the text is not UTF-8 (it looks like {encoding}), which Go's YAML reader refuses");
            (line, Remark::suspicious(cause, save_as_utf8(encoding)))
        };
        notes.add(&file.name, Vec::from_iter(file.legacy.map(remark)));
    }
    Ok(documents)
}

/// The one document of this kind.
pub fn only<'a, 'b>(documents: &'b [Document<'a>], kind: &str) -> Result<&'b Document<'a>> {
    let mut found = documents.iter().filter(|document| document.is(kind));
    match (found.next(), found.next(), documents.first()) {
        (Some(only), None, _) => Ok(only),
        (_, Some(second), _) => Err(second.top().get("kind").fault(format!("is {kind} for the second time"))),
        (.., first) => bail!(
            "{}: no document has \"kind: {kind}\", which lists the hosts; name that file with -i too",
            first.map_or("the file", |document| &document.file.name)
        ),
    }
}
