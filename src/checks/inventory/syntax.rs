use indexmap::IndexSet;

use crate::checks::{Check, Fleet, Judge};
use crate::input::SyntaxNote;
use crate::model::{Fact, Id};
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::InventorySyntax,
    title: "Ansible reads the inventory as it was meant",
    doc: "\
## What it checks
gapcheck reads a file with a byte order mark, in UTF-16 or GBK, or with full-width or no-break spaces as it was meant.
Ansible does not, so this check fails and names the file and line. It also names what Ansible accepts and reads
otherwise than it looks, such as `ansible_password=abc#def`. A line that is merely suspicious warns.

## Why it matters
Ansible passes over a file that it cannot parse with a warning, and then reports that no hosts matched. A password that
it has cut short shows only as a refused login.

## How to fix
Change each line as its finding says.",
    judge: Judge::Control(&judge),
    ..Check::BASE
};

fn judge(fleet: &Fleet) -> Fact<Verdict> {
    let mut notes: Vec<&SyntaxNote> = fleet.plan.syntax_notes.iter().collect();
    notes.sort_by_key(|note| !note.fatal);
    let Some((first, others)) = notes.split_first() else {
        return Ok(Verdict::pass("nothing that Ansible would misread"));
    };
    let more = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
    let mut advised = IndexSet::new();
    let advice = notes.iter().filter(|note| advised.insert((&note.file, &note.remedy)));
    let advice = advice.map(|note| format!("# {}: {}", note.place(), note.remedy.replace("FILE", &quote(&note.file))));
    let remedy = advice.map(|line| line.replace('\n', " ")).collect::<Vec<_>>().join("\n");
    let grade = if first.fatal { Verdict::fail } else { Verdict::risk };
    let verdict = grade(format!("{}: {}{more}", first.place(), first.cause), remedy);
    Ok(verdict.evidence(others.iter().map(|note| format!("{}: {}", note.place(), note.cause))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::model::Status::{Fail, Pass, Warn};

    fn with_notes(lines: &[(usize, bool)]) -> Fact<Verdict> {
        let note = |&(line, fatal): &(usize, bool)| SyntaxNote {
            file: "my hosts".into(),
            line,
            cause: "odd".into(),
            remedy: "iconv FILE".into(),
            fatal,
        };
        let mut snapshot = snapshot(Vec::new());
        snapshot.plan.syntax_notes = lines.iter().map(note).collect();
        judge_in(&CHECK, &snapshot, 0)
    }

    #[test]
    fn the_first_fatal_note_leads() {
        expect(with_notes(&[]), Pass, "nothing");
        expect(with_notes(&[(2, false)]), Warn, "my hosts, line 2: odd");
        let verdict = with_notes(&[(2, false), (7, true)]).unwrap();
        assert_eq!((verdict.status, verdict.message.as_str()), (Fail, "my hosts, line 7: odd (and 1 more)"));
        assert_eq!(verdict.remedy.unwrap(), "# my hosts, line 7: iconv 'my hosts'");
    }
}
