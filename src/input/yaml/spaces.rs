//! Full-width and no-break spaces where YAML needs ordinary ones.

use crate::input::notes::Remarks;
use crate::input::text::{is_invisible, is_odd_space, odd_character_remark};

/// The text with the odd spaces in its structure replaced. Those in comments and inside values stay.
pub fn repair(text: &str, full_width_indent: &str) -> (String, Remarks) {
    let (mut repaired, mut remarks) = (String::with_capacity(text.len()), Remarks::new());
    let mut block_scalar_indent = None;
    for (index, line) in text.lines().enumerate() {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if block_scalar_indent.is_some_and(|outer| indent > outer || indent == line.len()) {
            repaired += line;
        } else {
            let odd = repair_line(line, full_width_indent, &mut repaired);
            remarks.extend(odd.map(|odd| (index + 1, odd_character_remark(odd))));
            let last_word = line.split(" #").next().and_then(|code| code.split_whitespace().next_back());
            block_scalar_indent = last_word.is_some_and(|word| word.starts_with(['|', '>'])).then_some(indent);
        }
        repaired.push('\n');
    }
    (repaired, remarks)
}

/// Returns the first character that it replaced.
fn repair_line(line: &str, full_width_indent: &str, out: &mut String) -> Option<char> {
    let (mut replaced, mut quote, mut previous) = (None, None, None);
    let (mut in_flow, mut in_value, mut expects_node) = (false, false, true);
    for (at, c) in line.char_indices() {
        let rest = &line[at + c.len_utf8()..];
        if quote.is_some() {
            quote = quote.filter(|quote| *quote != c);
        } else if c == '#' && (at == 0 || line[..at].ends_with(char::is_whitespace)) {
            *out += &line[at..];
            break;
        } else if is_invisible(c) && !in_value {
            replaced.get_or_insert(c);
            continue;
        } else if c.is_whitespace() {
            let next = rest.chars().take(200).find(|c| !c.is_whitespace());
            if is_odd_space(c) && (expects_node || matches!(next, None | Some('#'))) {
                replaced.get_or_insert(c);
                *out += if c == '\u{3000}' && previous.is_none() { full_width_indent } else { " " };
                continue;
            }
        } else {
            let before_space = rest.starts_with(char::is_whitespace);
            let ends_key = c == ':' && before_space && (in_flow || !in_value);
            quote = (expects_node && matches!(c, '"' | '\'')).then_some(c);
            in_flow |= expects_node && matches!(c, '[' | '{');
            in_value |= ends_key;
            expects_node = ends_key || (in_flow && "[{,".contains(c)) || (expects_node && c == '-' && before_space);
            previous = Some(c);
        }
        out.push(c);
    }
    replaced
}
