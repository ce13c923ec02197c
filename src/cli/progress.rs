//! Progress bars. They are drawn only when standard error is a terminal.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

pub fn of_nodes() -> Result<ProgressBar> {
    Ok(bar("{spinner} {msg:10} {bar:30} {pos}/{len} nodes  {elapsed}")?.with_message("probing"))
}

/// Shown while `read` goes through a bundle.
pub fn of_bytes<T>(read: impl FnOnce(&ProgressBar) -> T) -> Result<T> {
    let bar = bar("{spinner} bundle     {bar:30} {bytes}/{total_bytes}  {elapsed}")?;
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
