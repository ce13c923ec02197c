//! YAML and JSON as Ansible loads them: JSON if the text is valid JSON, otherwise YAML 1.1.

mod compose;
mod dialect;
mod scalar;
mod spaces;

pub use compose::Document;

use super::notes::{Fault, Remarks};
use super::text::{Decoded, is_invisible, is_odd_space};
use super::value::{MAX_DEPTH, TOO_DEEP, Value};

/// Reads a file as it was meant, with a remark wherever Ansible would not.
pub fn parse_file(file: &Decoded) -> Result<Document, Fault> {
    let mut document = parse_with_odd_spaces(&file.text)?;
    document.remarks.extend(file.utf16_remark());
    document.remarks.extend(file.legacy_lines.first().map(|line| (*line, file.legacy_remark("refuses the file"))));
    if file.is_secret {
        document.value.remember_secrets("");
    }
    Ok(document)
}

fn parse_with_odd_spaces(text: &str) -> Result<Document, Fault> {
    let as_ansible = parse(text);
    if text.is_ascii() || !text.contains(|c| is_odd_space(c) || is_invisible(c)) {
        return as_ansible;
    }
    // A full-width space looks like two spaces, but a search and replace puts it for one.
    let is_mixed = text.lines().any(|line| line.starts_with(' '));
    for indent in if is_mixed { ["  ", " "] } else { [" ", "  "] } {
        let (repaired, remarks) = spaces::repair(text, indent);
        if let Some(mut as_meant) = (!remarks.is_empty()).then(|| parse(&repaired).ok()).flatten() {
            if as_ansible.as_ref().is_ok_and(|document| document.value == as_meant.value) {
                break;
            }
            as_meant.remarks.extend(remarks);
            return Ok(as_meant);
        }
    }
    as_ansible
}

pub fn parse(text: &str) -> Result<Document, Fault> {
    if let Ok(json) = serde_json::from_str(text) {
        return Ok(Document { value: from_json(&json)?, remarks: Remarks::new(), first_duplicate: None });
    }
    dialect::parse(text)
}

pub fn from_json(json: &serde_json::Value) -> Result<Value, Fault> {
    Some(Value::from(json)).filter(|value| value.depth() <= MAX_DEPTH).ok_or_else(|| Fault::new(0, TOO_DEEP))
}
