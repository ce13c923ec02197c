//! JSON and TOML: every key, and the values that are read.
//!
//! It goes by tokens and not by a parser, so that a broken file stays broken, in the same way and at the same line.

use regex::regex;

use super::arguments;
use crate::util::secret;

pub fn known_values(text: &str) -> String {
    // The second half of each character of UTF-16.
    let text = text.replace('\0', "");
    let tokens = regex!(
        r#"(?x) \#[^\n]* | //[^\n]* | /\*(?s:.*?)\*/ | """(?s:.*?)""" | '''(?s:.*?)'''
        | "(?:[^"\\\n]|\\.)*"? | '[^'\n]*'? | [^\s"'\#{}\[\],:=]+ | \s+ | . "#
    );
    let (mut kept, mut key, mut before) = (String::new(), "", "");
    let (mut depth, mut is_heading) = (0_usize, false);
    for found in tokens.find_iter(&text) {
        let (token, after) = (found.as_str(), text[found.end()..].trim_start_matches([' ', '\t']));
        if token.trim().is_empty() {
            is_heading &= !token.contains('\n');
            kept += token;
            continue;
        }
        if let Some(mark) = ["#", "//", "/*"].into_iter().find(|mark| token.starts_with(mark)) {
            kept.extend([mark, &line_ends(token)]);
            continue;
        }
        let is_key =
            !["=", ":"].contains(&before) && (after.starts_with([':', '=', '.', '：']) || token.ends_with('.'));
        match token {
            "[" | "{" => {
                is_heading |= token == "[" && depth == 0 && before != "=";
                depth += 1;
                kept += token;
            }
            "]" | "}" => {
                depth = depth.saturating_sub(1);
                kept += token;
            }
            "," | ":" | "=" => kept += token,
            _ if is_heading || is_key => {
                key = token.rsplit('.').next().unwrap_or(token).trim_matches(['"', '\'']);
                kept += token;
            }
            _ => kept += &value(key, token),
        }
        before = token;
    }
    kept
}

fn line_ends(token: &str) -> String {
    token.matches('\n').collect()
}

fn value(key: &str, token: &str) -> String {
    if arguments::is_read(key) {
        return token.to_owned();
    }
    let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| token.starts_with(quote)) else {
        return match regex!(r"^(true|false|null|[-+]?[\d_.]+)$").is_match(token) {
            true if secret::kind_by_name(key).is_some() => regex!(r"\d+").replace_all(token, "1").into_owned(),
            true => token.to_owned(),
            false => regex!("[[:alnum:]]+").replace_all(token, "x").into_owned(),
        };
    };
    let rest = &token[quote.len()..];
    let (text, end) = rest.strip_suffix(quote).map_or((rest, ""), |text| (text, quote));
    let has_bad_escape = quote == "\"" && regex!(r#"\\["\\/bfnrtuU]"#).replace_all(text, "").contains('\\');
    let escape = if has_bad_escape { "\\" } else { "" };
    format!("{quote}{escape}{}{}{end}", arguments::value(key, text), line_ends(text))
}
