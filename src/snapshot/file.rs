//! A snapshot as a JSON file.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::{FORMAT, Snapshot};
use crate::util::text;

#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
}

impl Snapshot {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        writeln!(out)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        let bytes = &*text::as_utf8(&bytes);
        let mut snapshot = match serde_json::from_slice::<Self>(bytes) {
            Ok(snapshot) if snapshot.format == FORMAT => snapshot,
            parsed => match serde_json::from_slice::<Header>(bytes).map(|header| header.format) {
                Ok(None) => bail!("{name} was not written by --save-facts"),
                Ok(Some(format)) if format != FORMAT => {
                    bail!("{name} has format {format}, and this gapcheck reads format {FORMAT}: use a newer gapcheck")
                }
                _ => parsed.with_context(|| format!("{name} is not a whole file written by --save-facts"))?,
            },
        };
        snapshot.migrate()?;
        ensure!(snapshot.is_consistent(), "{name} is damaged: its parts disagree about the nodes");
        Ok(snapshot)
    }

    fn is_consistent(&self) -> bool {
        let count = self.plan.nodes.len();
        let visited = |index: usize| self.nodes.get(index).is_some_and(Option::is_some);
        self.nodes.len() == count
            && self.nodes.iter().flatten().all(|node| node.representatives.values().copied().all(visited))
            && self.rehearsal.fits(count)
    }
}
