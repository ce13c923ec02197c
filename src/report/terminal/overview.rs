//! The start of the last screen: the causes in a line each, and a table of nodes by topic.

use std::collections::HashMap;
use std::io;

use indexmap::IndexMap;
use textwrap::core::display_width;

use super::Printer;
use crate::model::msg;
use crate::report::causes::Cause;
use crate::report::causes::Severity;
use crate::report::grid::{self, Cell, Mark};
use crate::report::names;
use crate::report::screen::{BAD, DOUBTFUL, GOOD, STRONG, Screen};

/// More, as far as the second number, rather than hide a failure.
const CAUSES_SHOWN: (usize, usize) = (12, 24);
const ROWS_SHOWN: usize = 8;
const WIDTH_IN_A_PIPE: usize = 120;

impl Printer<'_> {
    pub(super) fn overview(&mut self, causes: &[Cause]) -> io::Result<()> {
        let width = self.screen.width.unwrap_or(WIDTH_IN_A_PIPE);
        self.paragraph(
            &self.screen.paint(STRONG, &self.results.say(msg!("Causes, in the order in which to fix them:"))),
        )?;
        let line = |(cause, number): (&Cause, usize)| {
            let hosts = self.results.say(names::counted_list(&cause.hosts(), 2));
            let hosts =
                if display_width(&hosts) > 24 { self.results.say(names::nodes(cause.hosts().len())) } else { hosts };
            vec![format!("{number:>2}"), self.label(cause.severity), hosts]
        };
        let shown = causes
            .iter()
            .filter(|cause| cause.severity <= Severity::Error)
            .count()
            .clamp(CAUSES_SHOWN.0, CAUSES_SHOWN.1);
        let starts = aligned(causes.iter().zip(1..).take(shown).map(line).collect());
        for (start, cause) in starts.iter().zip(causes) {
            writeln!(self.out, "{start}{}", shortened(cause.headline(), width.saturating_sub(display_width(start))))?;
        }
        if let Some(more) = causes.len().checked_sub(shown).filter(|more| *more > 0) {
            self.detail(msg!("and {more} more above", more))?;
        }
        writeln!(self.out)?;
        self.table(causes, width)?;
        writeln!(self.out)
    }

    /// Only the topics in which something was found get a column.
    fn table(&mut self, causes: &[Cause], width: usize) -> io::Result<()> {
        let grid = grid::of(self.results, causes);
        let worst = |column: &usize| grid.rows.iter().map(|row| row.cells[*column].mark).max().unwrap_or_default();
        let mut columns: Vec<usize> = (0..grid.topics.len()).filter(|column| worst(column) > Mark::Blocked).collect();
        columns.sort_by_key(|column| std::cmp::Reverse(worst(column)));
        columns.truncate((width.saturating_sub(32) / 10).max(1));
        columns.sort_unstable();
        let mut rows: IndexMap<Vec<Cell>, Vec<&str>> = IndexMap::new();
        for row in &grid.rows {
            let others =
                (0..row.cells.len()).filter(|column| !columns.contains(column)).map(|column| row.cells[column].mark);
            let others = Cell { mark: others.max().unwrap_or_default(), cause: None };
            rows.entry(columns.iter().map(|&column| row.cells[column]).chain([others]).collect())
                .or_default()
                .extend(&row.hosts);
        }
        let position: HashMap<&str, usize> =
            self.results.hosts.iter().map(|host| host.name.as_str()).zip(0..).collect();
        rows.values_mut().for_each(|hosts| hosts.sort_by_key(|host| position[host]));
        rows.sort_by_cached_key(|cells, _| std::cmp::Reverse(cells.iter().map(|cell| cell.mark).max()));
        let topics = columns.iter().map(|&column| grid.topics[column].to_owned());
        let mut lines =
            vec![[String::new()].into_iter().chain(topics).chain([self.results.say(msg!("others"))]).collect()];
        // A note that one row is left out would take as much room as that row.
        let shown = if rows.len() > ROWS_SHOWN + 1 { ROWS_SHOWN } else { rows.len() };
        for (cells, hosts) in rows.iter().take(shown) {
            let label = shortened(&self.results.say(names::counted_list(hosts, 3)), 24);
            lines.push([label].into_iter().chain(cells.iter().map(|cell| self.cell(cell))).collect());
        }
        aligned(lines).iter().try_for_each(|line| writeln!(self.out, "  {}", line.trim_end()))?;
        match rows.values().skip(shown).map(Vec::len).sum::<usize>() {
            0 => Ok(()),
            more => self.detail(msg!("and {more} more; see --html", more)),
        }
    }

    fn cell(&self, Cell { mark, cause }: &Cell) -> String {
        let text = self.results.say(mark.label());
        match mark {
            Mark::Skip | Mark::Blocked => text,
            Mark::Pass => self.screen.paint(GOOD, &text),
            _ => {
                let number = cause.map(|number| format!(" {number}")).unwrap_or_default();
                self.screen.paint(if *mark == Mark::Warn { DOUBTFUL } else { BAD }, &text) + &number
            }
        }
    }
}

/// Each cell is followed by two spaces or more.
fn aligned(rows: Vec<Vec<String>>) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0) + 2;
    rows.iter()
        .map(|row| row.iter().enumerate().map(|(column, cell)| Screen::padded(cell, width(column))).collect())
        .collect()
}

fn shortened(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.to_owned();
    }
    let fitting =
        text.char_indices().map(|(end, _)| &text[..end]).take_while(|start| display_width(start) + 3 <= width);
    format!("{}...", fitting.last().unwrap_or_default())
}
