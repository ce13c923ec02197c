//! Lines that Ansible accepts without a word, and reads otherwise than they were meant.

use std::sync::LazyLock;

use regex::Regex;

use super::compiled;
use super::notes::Remark;
use super::value::Value;
use crate::util::secret::remember;

static PASSWORD: LazyLock<Regex> = LazyLock::new(|| compiled("(?i-u)(^|_)(pass|passwd|password|passphrase|pwd)$"));
static SECOND_ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| compiled(r#"^[^\s"'{]+\s+ansible_[a-z_]+="#));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| compiled(r#"^("[^"]*"|'[^']*'|[^"'{]*)\s+(#|;\s)"#));

/// Where a value stands, which decides how it has to be quoted.
#[derive(Clone, Copy, PartialEq)]
pub enum Spot {
    HostLine,
    VarsSection,
    Yaml,
}

impl Spot {
    fn quoting(self, name: &str) -> String {
        match self {
            Self::HostLine => format!("put the value in two pairs of quotes: {name}=\"'...'\""),
            Self::VarsSection => format!("put the value in quotes: {name}='...'"),
            Self::Yaml => format!("put the value in quotes: {name}: '...'"),
        }
    }
}

pub fn is_password(name: &str) -> bool {
    PASSWORD.is_match(name)
}

fn is_login_setting(name: &str) -> bool {
    name.starts_with("ansible_")
}

/// An unquoted `#` ended a host line in the middle of this variable's value.
pub fn cut_at_hash(name: &str) -> Remark {
    let cause = format!("Ansible cuts the value of {name} at the \"#\", and drops the rest of the line");
    let remedy = format!("{}, or put a space before a comment", Spot::HostLine.quoting(name));
    Remark { cause, remedy, fatal: is_password(name) }
}

/// A host line's shell quoting ate a backslash that protected nothing.
pub fn lost_backslash(name: &str) -> Option<Remark> {
    let cause = format!("Ansible drops the backslash in the value of {name}");
    is_password(name).then(|| Remark::fatal(cause, format!("put the value in quotes: {name}='...'")))
}

/// Judges the value that Ansible makes of what was written.
pub fn in_value(name: &str, written: &str, value: &Value, spot: Spot) -> Option<Remark> {
    match value {
        Value::Text(text) if **text == *written => in_text(name, written, spot),
        Value::Text(_) | Value::Unsafe(_) if written.contains(['"', '\'']) => None,
        _ if written.is_empty() => None,
        _ => in_typed_value(name, written, value, spot),
    }
}

fn in_text(name: &str, text: &str, spot: Spot) -> Option<Remark> {
    let (cause, remedy) = if text.starts_with(['“', '‘']) && text.ends_with(['”', '’']) {
        (format!("the typographic quotes around the value of {name} become part of it"), "use straight quotes")
    } else if spot == Spot::VarsSection && SECOND_ASSIGNMENT.is_match(text) {
        let cause = format!("the value of {name} runs to the end of the line, and swallows the next variable");
        return Some(Remark::fatal(cause, "write one variable on each line of a :vars section"));
    } else if spot == Spot::VarsSection && COMMENT.is_match(text) {
        (format!("the comment after {name} becomes part of its value"), "move the comment to a line of its own")
    } else {
        return None;
    };
    Some(Remark { cause, remedy: remedy.into(), fatal: is_login_setting(name) })
}

fn in_typed_value(name: &str, written: &str, value: &Value, spot: Spot) -> Option<Remark> {
    let is_version = matches!(value, Value::Float(_)) && name.to_ascii_lowercase().ends_with("version");
    // `use_password: no` is a switch, and `password: null` is no password.
    let is_switch = matches!(value, Value::Bool(_) | Value::Null);
    if is_switch || !(is_version || is_password(name)) {
        return None;
    }
    let meant = match written.split_once(" #").or_else(|| written.split_once("\t#")) {
        Some((before_comment, _)) if spot == Spot::VarsSection => before_comment.trim_end(),
        _ => written,
    };
    let is_changed = value.python_text().map_or(is_login_setting(name), |text| text != meant);
    let cause = if is_version {
        format!("Ansible reads {name} as a number, which loses its trailing zero")
    } else if meant.contains('#') {
        format!("Ansible cuts the value of {name} at the \"#\", because what comes before it is {}", value.kind())
    } else {
        format!("Ansible reads the value of {name} as {}, which changes it", value.kind())
    };
    is_changed.then(|| Remark { cause, remedy: spot.quoting(name), fatal: !is_version })
}

/// Judges a host entry, and the names that it expands to.
pub fn in_host(entry: &str, names: &[String]) -> Option<Remark> {
    // The name goes into every report.
    let assignments = entry.split(' ').filter_map(|word| word.split_once('='));
    assignments.filter(|(name, _)| is_password(name)).for_each(|(_, value)| remember(value));
    if entry.contains(' ') {
        let remedy = "give each host a line of its own; in YAML write \"name:\", with its variables indented below";
        Some(Remark::fatal("Ansible takes several words as the name of one host", remedy))
    } else if entry.starts_with("```") {
        Some(Remark::fatal("Ansible takes a Markdown fence for a host's name", "delete the line"))
    } else if entry.contains('=') {
        let remedy = "put a host's name before it, or move it to a [group:vars] section";
        Some(Remark::fatal("a variable stands where a host belongs, and Ansible takes it for a host's name", remedy))
    } else if let Some(c) = entry.chars().find(|c| matches!(c, '\u{ff01}'..='\u{ff5e}' | '【' | '】' | '。')) {
        let cause = format!("Ansible takes the full-width \"{c}\" as part of a host's name");
        Some(Remark::fatal(cause, "type it again with the input method off"))
    } else if names.is_empty() {
        Some(Remark::suspicious("the host range runs backwards, and gives no host", "write the lower end first"))
    } else {
        None
    }
}
