//! Files with one entry a line. A line that goes stays as an empty one, so that the others keep their numbers.

use regex::regex;

use crate::facts::swap::swapon_command;
use crate::util::secret::MASK;

/// Of a file that is not empty, and of which only that counts.
pub const NOTHING: &str = "#\n";

pub fn each(text: &str, mut keep: impl FnMut(&str) -> Option<String>) -> String {
    text.split_terminator('\n').map(|line| keep(line).unwrap_or_default() + "\n").collect()
}

fn code(line: &str) -> &str {
    line.split('#').next().unwrap_or_default().trim_end()
}

/// Keeps as many of a line's words as `count` says.
fn first_words(text: &str, count: impl Fn(&[&str]) -> usize) -> String {
    each(text, |line| {
        let words: Vec<&str> = code(line).split_whitespace().collect();
        Some(words[..count(&words).min(words.len())].join(" "))
    })
}

pub fn without_comments(text: &str) -> String {
    each(text, |line| Some(code(line).to_owned()))
}

pub fn resolver(text: &str) -> String {
    each(text, |line| Some(regex!(r"^\s*(nameserver|search|domain|options)\s[^#;]*").find(line)?.as_str().into()))
}

pub fn known_assignments(text: &str) -> String {
    let known = regex!(
        r"^\s*(\[\w+\]|mount-point|(ID|ID_LIKE|PLATFORM_ID|NAME|VERSION|VERSION_ID|VERSION_CODENAME|SELINUX|SELINUXTYPE|ENABLED)=[^#]*)"
    );
    each(text, |line| Some(known.find(line.trim_start_matches('\u{feff}'))?.as_str().into()))
}

pub fn swap_entries(text: &str) -> String {
    first_words(text, |words| if words.get(2) == Some(&"swap") { 6 } else { 0 })
}

/// An argument that is neither a flag nor a path is masked, since without any the command only lists.
pub fn swapon_commands(text: &str) -> String {
    each(text, |line| {
        let (program, arguments) = swapon_command(line)?;
        let arguments = arguments.into_iter().map(|word| if word.starts_with(['-', '/']) { word } else { MASK });
        Some(Vec::from_iter(std::iter::once(program).chain(arguments)).join(" "))
    })
}

pub fn sysctls(text: &str) -> String {
    each(text, |line| {
        let (key, value) = line.split_once('=').filter(|_| !line.trim_start().starts_with(['#', ';']))?;
        Some(format!("{key}={}", if regex!(r"^\s*-?\d{1,2}\s*$").is_match(value) { value } else { MASK }))
    })
}

pub fn module_rules(text: &str) -> String {
    first_words(text, |words| if words.first() == Some(&"install") { 3 } else { 0 })
}

pub fn kernel_arguments(text: &str) -> String {
    let known = regex!(r"^(selinux|enforcing|module_blacklist|systemd\.zram)=");
    text.split_whitespace().filter(|word| known.is_match(word)).collect::<Vec<_>>().join(" ") + "\n"
}

/// The login to a network file system is in its source, or in an option that has a value.
pub fn mounts(text: &str) -> String {
    each(text, |line| {
        let Some((mount, file_system)) = line.split_once(" - ") else { return Some(line.to_owned()) };
        let [kind, source, options, ..] = file_system.split(' ').collect::<Vec<_>>()[..] else {
            return Some(mount.into());
        };
        let switches: Vec<&str> = options.split(',').filter(|option| !option.contains('=')).collect();
        let source = if source.starts_with("/dev/") { source } else { source.rsplit('@').next().unwrap_or_default() };
        Some(format!("{mount} - {kind} {} {}", source.split(',').next().unwrap_or_default(), switches.join(",")))
    })
}

pub fn pause_image(text: &str) -> String {
    each(text, |line| Some(regex!(r#"^\s*pause_image *= *["'][^"']*["']"#).find(line)?.as_str().to_owned()))
}
