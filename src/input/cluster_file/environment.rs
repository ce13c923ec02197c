//! The environment variables in k0sctl's file, expanded as its envsubst library does.

use regex::{Captures, regex};

pub fn expand(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> String {
    let reference = regex!(r"\$\$|\$([A-Za-z_][A-Za-z0-9_]*)|\$\{([A-Za-z0-9_]+)(?:(:?)([-=+])([^}\n]*))?\}");
    let replacement = |found: &Captures| {
        let Some(name) = found.get(1).or(found.get(2)) else { return "$".to_owned() };
        let part = |index| found.get(index).map_or("", |part| part.as_str());
        let value = variable(name.as_str()).filter(|value| part(3).is_empty() || !value.is_empty());
        match (part(4), value) {
            ("+", Some(_)) | ("-" | "=", None) => expand(part(5), variable),
            ("+", None) => String::new(),
            (_, value) => value.unwrap_or_default(),
        }
    };
    reference.replace_all(text, replacement).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_form_follows_the_shell() {
        let variable = |name: &str| [("SET", "v"), ("EMPTY", "")].iter().find(|it| it.0 == name).map(|it| it.1.into());
        for (text, expected) in [
            ("$SET ${SET}x $UNSET.", "v vx ."),
            ("${UNSET:-d} ${EMPTY:-d} ${EMPTY-d} ${UNSET=d} ${SET:=d}", "d d  d v"),
            ("${SET:+o} ${EMPTY:+o} ${EMPTY+o} ${UNSET+o}", "o  o "),
            ("${UNSET:-$SET}", "v"),
            ("$$SET costs $5", "$SET costs $5"),
        ] {
            assert_eq!(super::expand(text, &variable), expected, "{text}");
        }
    }
}
