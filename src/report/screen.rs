//! Lines for a person to read: coloured and wrapped on a terminal, plain and whole in a pipe.

use crate::util::wrap;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();
pub const STRONG: Style = Style::new().bold();

const WIDTHS: (usize, usize) = (40, 120);

#[derive(Clone, Copy, Default)]
pub struct Screen {
    pub colour: bool,
    /// `None` leaves lines whole, so that grep finds them.
    pub width: Option<usize>,
}

impl Screen {
    pub fn of(stream: impl IsTerminal + AsFd) -> Self {
        if !stream.is_terminal() {
            return Self::default();
        }
        let variable = |name| std::env::var_os(name).unwrap_or_default();
        let columns = terminal_size::terminal_size_of(stream).map_or(80, |(width, _)| usize::from(width.0));
        Self {
            colour: variable("NO_COLOR").is_empty() && variable("TERM") != "dumb",
            width: Some(columns.clamp(WIDTHS.0, WIDTHS.1)),
        }
    }

    pub fn paint(self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    pub fn wrapped(self, first_indent: &str, indent: &str, text: &str) -> String {
        self.width
            .map_or_else(|| format!("{first_indent}{text}"), |width| wrap::fill(text, width, first_indent, indent))
    }

    /// For a column. A Chinese character is two wide, and a colour takes no room.
    pub fn padded(text: &str, width: usize) -> String {
        format!("{text}{}", " ".repeat(width.saturating_sub(display_width(text))))
    }

    pub fn write(self, out: &mut dyn Write, first_indent: &str, indent: &str, text: &str) -> io::Result<()> {
        writeln!(out, "{}", self.wrapped(first_indent, indent, text))
    }
}
