use indexmap::{IndexMap, IndexSet};

use crate::checks::{Check, Fleet, Judge};
use crate::input::SyntaxNote;
use crate::model::{Finding, Findings, Id, Message, causes, msg};
use crate::util::shell::quote;

causes!(InventoryMisread, InventorySuspicious);

pub const CHECK: Check = Check {
    id: Id::InventorySyntax,
    title: "The installer reads the inventory as it was meant",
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
    causes: &[Cause::CODES],
    judge: Judge::Control(&judge),
    ..Check::BASE
};

fn judge(fleet: &Fleet) -> Findings {
    let mut notes: Vec<&SyntaxNote> = fleet.plan.syntax_notes.iter().collect();
    notes.sort_by_key(|note| !note.fatal);
    // One slip, repeated on many lines or in many files, has one remedy and is one fault.
    let mut faults: IndexMap<&str, Vec<&SyntaxNote>> = IndexMap::new();
    for note in notes {
        faults.entry(&note.remedy).or_default().push(note);
    }
    let found: Findings = faults.values().map(|notes| finding(notes)).collect();
    found.or_pass(match fleet.plan.nodes.iter().all(|node| node.uses_ansible()) {
        true => msg!("nothing that Ansible would misread"),
        false => msg!("nothing that the installer would misread"),
    })
}

fn place_of(note: &SyntaxNote) -> Message {
    let file = note.file.replace('\n', " ");
    match note.line {
        0 => Message::verbatim(file),
        line => msg!("{file}, line {line}", file, line),
    }
}

fn finding(notes: &[&SyntaxNote]) -> Option<Finding> {
    let (first, others) = notes.split_first()?;
    let describe = |note: &&SyntaxNote| msg!("{place}: {cause}", place = place_of(note), cause = note.cause);
    let message = match others.len() {
        0 => describe(first),
        more => msg!("{first} (and {more} more)", first = describe(first), more),
    };
    let mut files = IndexSet::new();
    let advice = notes.iter().filter(|note| files.insert(&note.file));
    let advice = advice.map(|note| {
        let advice = note.remedy.replace("FILE", &quote(&note.file)).replace('\n', " ");
        msg!("# {place}: {advice}", place = place_of(note), advice)
    });
    let remedy = Message::join(advice, "\n");
    let cause = if first.fatal { Cause::InventoryMisread } else { Cause::InventorySuspicious };
    let finding = Finding::fail(cause, message, remedy).fails_only_if(first.fatal);
    Some(finding.about(describe(first).english()).evidence(others.iter().map(describe)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::model::Fact;
    use crate::model::Status::{Fail, Pass, Warn};
    use crate::results::Verdict;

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
