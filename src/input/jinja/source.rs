//! Rewrites a template so that minijinja treats it as Ansible's Jinja does.
//!
//! - `a.b.c` becomes `_part(_part(a).b).c`, because Ansible lets a part of something undefined be undefined
//!   in turn, yet refuses any other use of it. minijinja has either rule, not both.
//! - Backslashes in the strings of `{{ }}` are literal.
//! - Collection prefixes such as `ansible.utils.` go.
//! - Each round of a loop and each call of a macro costs a step.

use std::sync::LazyLock;

use regex::Regex;

use crate::input::compiled;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[0-9]+(?:\.[0-9]+)?|\w+|\s+|.)"#));
static RAW_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(?s)^\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}|^\{#.*?#\}"));
static COLLECTION: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"^(ansible\.(builtin|legacy|utils|netcommon)|community\.general)\."));
/// The text before a string that names a filter, a test or a lookup.
static TAKES_A_NAME: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r#"\b(?:(?:map|select|reject|lookup|query|q)\s*\(|(?:select|reject)attr\s*\([^,()]*,)\s*$"#)
});

const KEYWORDS: [&str; 10] = ["and", "or", "not", "in", "is", "if", "elif", "else", "for", "set"];
/// Far beyond any real expression; it keeps the parser's recursion and the rewriting cheap.
const MAX_TOKENS: usize = 2_000;

pub fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%") || text.contains("{#")
}

/// The text after a prefix such as `ansible.builtin.`, if it starts with one.
fn without_collection(text: &str) -> &str {
    &text[COLLECTION.find(text).map_or(0, |prefix| prefix.end())..]
}

/// `None` when a tag is too long.
pub fn rewrite(template: &str) -> Option<String> {
    let (mut rest, mut out) = (template, String::new());
    while let Some(at) = rest.find('{') {
        out += &rest[..at];
        rest = &rest[at..];
        let taken = match (RAW_BLOCK.find(rest), rest.as_bytes()) {
            (Some(raw), _) => raw.end(),
            (None, [_, b'{', ..]) => rewrite_tag(&mut rest, "}}", &mut out).map(|()| 0)?,
            (None, [_, b'%', ..]) => rewrite_tag(&mut rest, "%}", &mut out).map(|()| 0)?,
            _ => 1,
        };
        out += &rest[..taken];
        rest = &rest[taken..];
    }
    Some(out + rest)
}

fn rewrite_tag(rest: &mut &str, end: &str, out: &mut String) -> Option<()> {
    let mut tag = String::from(&rest[..2]);
    *rest = &rest[2..];
    // Where the operand that is being read starts, here and outside each open bracket.
    let (mut operand, mut outer_operands) = (None, Vec::new());
    let (mut keyword, mut previous, mut in_target) = (None, "", false);
    for count in 0.. {
        if outer_operands.is_empty() && rest.starts_with(end) {
            break;
        }
        if previous != "." {
            *rest = without_collection(rest);
        }
        let Some(token) = TOKEN.find(rest).map(|token| token.as_str()) else { break };
        *rest = &rest[token.len()..];
        let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
        match token {
            _ if count > MAX_TOKENS => return None,
            _ if token.trim().is_empty() => {
                tag += token;
                continue;
            }
            "." | "[" | "(" | "{" => {
                if let Some(start) = operand.filter(|_| matches!(token, "." | "[") && !in_target) {
                    tag.insert_str(start, "_part(");
                    tag.push(')');
                }
                if token != "." {
                    let is_call_of_filter = token == "(" && operand.is_none() && is_name(previous);
                    outer_operands.push(operand.take().or((!is_call_of_filter).then_some(tag.len())));
                }
            }
            "]" | ")" | "}" => operand = outer_operands.pop().flatten(),
            _ if previous == "." => {}
            _ if is_word => {
                let names_filter = matches!(previous, "|" | "is") || tag.trim_end().ends_with("is not");
                operand = (is_name(token) && !names_filter).then_some(tag.len());
                in_target |= keyword.is_none() && token == "set";
                keyword.get_or_insert(token);
            }
            _ => {
                operand = None;
                in_target &= token != "=";
            }
        }
        match token.strip_prefix(['"', '\'']) {
            Some(name) if TAKES_A_NAME.is_match(&tag) => tag.extend([&token[..1], without_collection(name)]),
            Some(_) if end == "}}" => tag += &literal_string(token),
            _ => tag += token,
        }
        previous = token;
    }
    if end == "%}" && matches!(keyword, Some("for" | "macro")) {
        tag.insert_str(tag.trim_end_matches(['-', '+']).len(), "%}{% set _ = _step() ");
    }
    *out += &tag;
    Some(())
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_') && !KEYWORDS.contains(&token)
}

fn literal_string(token: &str) -> String {
    let Some(content) = token.get(1..token.len() - 1) else { return token.into() };
    let quote = &token[..1];
    format!("{quote}{}{quote}", content.replace('\\', r"\\").replace(quote, &format!("\\{quote}")))
}
