//! What is shown while a run lasts. The bars are drawn only when standard error is a terminal.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::language::say;
use super::output::{self, to_stderr};
use crate::collect::activity::{Activity, Step, Tracer, Wait};
use crate::model::{Message, msg};
use crate::plan::Plan;
use crate::util::sanitize;

pub fn of_nodes() -> Result<ProgressBar> {
    Ok(bar("{spinner} {msg:10} {bar:30} {pos}/{len}  {elapsed}")?.with_message(say(msg!("nodes"))))
}

/// Shown while `read` goes through a bundle.
pub fn of_bytes<T>(read: impl FnOnce(&ProgressBar) -> T) -> Result<T> {
    let bar = bar("{spinner} {msg:10} {bar:30} {bytes}/{total_bytes}  {elapsed}")?.with_message(say(msg!("bundle")));
    let outcome = read(&bar);
    bar.finish_and_clear();
    Ok(outcome)
}

fn bar(template: &str) -> Result<ProgressBar> {
    let bar = ProgressBar::new(0).with_style(ProgressStyle::with_template(template)?);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    Ok(bar)
}

/// For `-v`, and with `with_files` for `-vv`.
pub fn tracer(names: Vec<String>, with_files: bool, bar: ProgressBar) -> Tracer {
    Box::new(move |node, Step { name, code, took }| {
        let time = took.map_or_else(|| "-".to_owned(), |took| format!("{} ms", took.as_millis()));
        if took.is_some() || with_files {
            bar.suspend(|| to_stderr(&sanitize::line(format!("{}  {time:>8}  exit {code:<3}  {name}", names[node]))));
        }
    })
}

/// Names the nodes that hold `work` up, so that a long timeout is no long silence.
pub fn naming_slow_nodes<T>(activity: &Activity, plan: &Plan, bar: &ProgressBar, work: impl FnOnce() -> T) -> T {
    const FIRST_AFTER: Duration = Duration::from_secs(12);
    const THEN_EVERY: Duration = Duration::from_secs(30);
    let (done, is_done) = mpsc::channel::<()>();
    let note = |kind| {
        let slow = activity.overdue(kind, FIRST_AFTER);
        let nodes = Message::some_of(slow.iter().map(|&index| &plan.nodes[index].name), 5);
        (!slow.is_empty()).then(|| match kind {
            Wait::Login => msg!("still waiting for the login to {nodes}; -T sets how long", nodes),
            Wait::Reply => msg!("still waiting for a command on {nodes}; -v shows which", nodes),
        })
    };
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut pause = FIRST_AFTER;
            while is_done.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                let notes: Vec<Message> = [Wait::Login, Wait::Reply].into_iter().filter_map(note).collect();
                pause = if notes.is_empty() { Duration::from_secs(1) } else { THEN_EVERY };
                notes.iter().for_each(|note| bar.suspend(|| output::note(&note.english())));
            }
        });
        let outcome = work();
        drop(done);
        outcome
    })
}
