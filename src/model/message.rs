//! Text for people, kept as an English template and its arguments until a report picks the language.
//!
//! As with gettext, the English stands beside the judge and is the key of its translations. One run can thus write
//! its terminal report in one language and its JSON in another. A `Message` has no `Display`, so that `format!`
//! cannot freeze it in English by accident.

use std::fmt::Display;

use super::Language;

/// `msg!("{size} of swap is on ({devices})", size = bytes(total), devices)`
///
/// Every placeholder is named and listed, which the compiler checks, and has no format specifier. Write whole
/// sentences, since another language orders the words otherwise. An argument is data or another `Message`.
macro_rules! msg {
    ($english:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {{
        // Behind `concat!`, a template cannot capture a variable that is not listed.
        let _ = || format!(concat!($english) $(, $name = "")*);
        $crate::model::Message::template(
            $english,
            vec![$((stringify!($name), $crate::model::ToMessage::to_message($crate::model::msg!(@ $name $($value)?)))),*],
        )
    }};
    (@ $name:ident) => { &$name };
    (@ $name:ident $value:expr) => { &$value };
}

/// `plural!(nodes.len(), "{count} node", "{count} nodes")`; further arguments as for `msg!`.
macro_rules! plural {
    ($count:expr, $one:literal, $many:literal $(, $($arguments:tt)*)?) => {
        match $count {
            1 => $crate::model::msg!($one, count = 1 $(, $($arguments)*)?),
            many => $crate::model::msg!($many, count = many $(, $($arguments)*)?),
        }
    };
}

pub(crate) use msg;
pub(crate) use plural;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message(Form);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Form {
    Verbatim(String),
    Template(&'static str, Vec<(&'static str, Message)>),
    Joined(Vec<Message>, &'static str),
}

/// A message as it is, and anything else as data that no language changes.
pub trait ToMessage {
    fn to_message(&self) -> Message;
}

impl<T: Display + ?Sized> ToMessage for T {
    fn to_message(&self) -> Message {
        Message::verbatim(self.to_string())
    }
}

impl ToMessage for Message {
    fn to_message(&self) -> Message {
        self.clone()
    }
}

impl ToMessage for &Message {
    fn to_message(&self) -> Message {
        (*self).clone()
    }
}

impl Message {
    /// Words that are not ours: a program's output, a command, or text from the user's profile.
    pub fn verbatim(text: impl Into<String>) -> Self {
        Self(Form::Verbatim(text.into()))
    }

    /// For `msg!`.
    pub fn template(english: &'static str, arguments: Vec<(&'static str, Self)>) -> Self {
        Self(Form::Template(english, arguments))
    }

    pub fn join(parts: impl IntoIterator<Item: ToMessage>, separator: &'static str) -> Self {
        Self(Form::Joined(parts.into_iter().map(|part| part.to_message()).collect(), separator))
    }

    /// `a, b, c and 7 more`
    pub fn some_of(items: impl IntoIterator<Item: ToMessage>, shown: usize) -> Self {
        let mut items = items.into_iter();
        let first = Self::join(items.by_ref().take(shown), ", ");
        match items.count() {
            0 => first,
            more => msg!("{first} and {more} more", first, more),
        }
    }

    /// Equal for messages that differ only in their arguments.
    pub fn kind(&self) -> &str {
        match &self.0 {
            Form::Verbatim(text) => text,
            Form::Template(english, _) => english,
            Form::Joined(parts, _) => parts.first().map_or("", Self::kind),
        }
    }

    /// For an error that ends the run, and for tests. Reports call `render`.
    pub fn english(&self) -> String {
        self.render(Language::En)
    }

    pub fn render(&self, language: Language) -> String {
        let mut text = String::new();
        self.write(language, &mut text);
        text
    }

    fn write(&self, language: Language, out: &mut String) {
        match &self.0 {
            Form::Verbatim(text) => out.push_str(language.any_text(text).as_deref().unwrap_or(text)),
            Form::Joined(parts, separator) => {
                for (position, part) in parts.iter().enumerate() {
                    out.push_str(if position == 0 { "" } else { language.exactly(separator) });
                    part.write(language, out);
                }
            }
            Form::Template(english, arguments) => {
                let mut rest = language.exactly(english);
                while let Some(brace) = rest.find(['{', '}']) {
                    append(out, &rest[..brace], language);
                    rest = &rest[brace..];
                    let named = rest[1..].split_once('}').and_then(|(name, after)| {
                        arguments.iter().find(|(own, _)| *own == name).map(|(_, argument)| (argument, after))
                    });
                    if let Some((argument, after)) = named {
                        argument.write(language, out);
                        rest = after;
                    } else {
                        debug_assert!(rest[1..].starts_with(&rest[..1]), "{english:?} has a format specifier");
                        out.push_str(&rest[..1]);
                        rest = rest[1..].strip_prefix(&rest[..1]).unwrap_or(&rest[1..]);
                    }
                }
                append(out, rest, language);
            }
        }
    }
}

/// A translation sets an argument off with spaces, which Chinese on both sides does not want.
fn append(out: &mut String, own_words: &str, language: Language) {
    let is_wide = |letter: Option<char>| letter.is_some_and(|letter| letter >= '\u{3000}');
    let bare =
        own_words.strip_prefix(' ').filter(|rest| is_wide(out.chars().next_back()) && is_wide(rest.chars().next()));
    out.push_str(bare.filter(|_| language == Language::Zh).unwrap_or(own_words));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_translation_reorders_the_arguments_and_reaches_those_within() {
        let message =
            msg!("{checks} on {hosts}", checks = "swap.active", hosts = plural!(2, "{count} node", "{count} nodes"));
        assert_eq!(message.english(), "swap.active on 2 nodes");
        assert_eq!(message.render(Language::Zh), "2 个节点：swap.active");
    }

    #[test]
    fn data_is_never_taken_for_a_template() {
        let (a, b) = ("{b}", "}}");
        assert_eq!(msg!("{{{a}}} {b}", a, b).english(), "{{b}} }}");
    }

    #[test]
    fn a_long_list_is_cut() {
        assert_eq!([2, 9].map(|last| Message::some_of(1..=last, 2).english()), ["1, 2", "1, 2 and 7 more"]);
    }
}
