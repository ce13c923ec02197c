//! Masks the custom HTTP headers in containerd's TOML files. Any of them can be a credential, whatever its name.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::util::secret::MASK;

/// `header` in hosts.toml, `headers` in config.toml.
pub fn is_table(name: &str) -> bool {
    matches!(name, "header" | "headers")
}

/// Names and lines stay, so the file is judged as before.
pub fn mask(text: &mut String) {
    if !text.contains("header") {
        return;
    }
    let table = match DeTable::parse(text) {
        Ok(table) => table,
        Err(error) => return *text = masked_by_line(text, error.span().map_or(0, |span| span.start)),
    };
    let mut spans = Vec::new();
    find_in_table(table.get_ref(), false, &mut spans);
    spans.sort_by_key(|span| span.start);
    for span in spans.into_iter().rev() {
        text.replace_range(span, &format!("\"{MASK}\""));
    }
}

fn find_in_table(table: &DeTable, is_header: bool, spans: &mut Vec<Range<usize>>) {
    for (name, value) in table {
        find(value, is_header || is_table(name.get_ref()), spans);
    }
}

fn find(value: &Spanned<DeValue>, is_header: bool, spans: &mut Vec<Range<usize>>) {
    match value.get_ref() {
        DeValue::Table(table) => find_in_table(table, is_header, spans),
        DeValue::Array(items) => items.iter().for_each(|item| find(item, is_header, spans)),
        DeValue::String(_) if is_header => spans.push(value.span()),
        _ => {}
    }
}

/// For a file that does not parse: blanks the lines from a header to the next table. It stays broken at the same line.
fn masked_by_line(text: &str, fault: usize) -> String {
    let faulty_line = text.bytes().take(fault.min(text.trim_end().len())).filter(|byte| *byte == b'\n').count();
    let mut is_header = false;
    let mask_line = |(number, line): (usize, &str)| {
        let names_headers =
            line.split(['[', ']', '.', '=', '{', ',']).any(|word| is_table(word.trim().trim_matches('"')));
        let is_heading = line.trim_start().starts_with('[') && !line.contains('=');
        is_header = names_headers || (is_header && !is_heading);
        match (is_header && !is_heading, number == faulty_line) {
            (false, _) => line.to_owned(),
            (true, false) => format!("# {MASK}\n"),
            (true, true) => format!("{MASK}\n"),
        }
    };
    text.split_inclusive('\n').enumerate().map(mask_line).collect()
}

#[cfg(test)]
mod tests {
    fn masked(text: &str) -> String {
        let mut text = text.to_owned();
        super::mask(&mut text);
        text
    }

    #[test]
    fn every_way_to_write_a_header_is_masked() {
        for text in [
            "[host.\"https://hub\".header]\n  Authorization = [\n  VALUE,\n  VALUE]\n[host.b]\nca = \"/ca.crt\"\n",
            "server = \"https://hub\"\n[header]\nx-site = VALUE # why\n",
            "[host.a]\nheader = { Cookie = VALUE }\nheader2 = 'kept'\n",
            "[host.a]\nheader.x-key = VALUE\n",
            "[plugins.cri.registry.headers]\nX-Pass = [VALUE]\n",
        ] {
            for value in ["\"Token hun\\\"ter\"", "'hunter'", "\"\"\"hunter\"\"\""] {
                assert_eq!(masked(&text.replace("VALUE", value)), text.replace("VALUE", "\"***\""));
            }
        }
    }

    #[test]
    fn a_broken_file_loses_its_headers_and_stays_broken() {
        let broken = "[header]\nb = [\n  'hunter==']\na = \"hunter\n[host.b]\nca = 'kept'\n";
        assert_eq!(masked(broken), "[header]\n# ***\n# ***\n***\n[host.b]\nca = 'kept'\n");
        assert_eq!(masked("header.a = ['hunter',\n"), "***\n");
        assert_eq!(masked("oops\nheader = { a = 'hunter' }\n"), "oops\n# ***\n");
    }
}
