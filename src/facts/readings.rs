//! The text that the probes gathered on one node, by key. The keys are those of `prelude.sh`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::subjects;
use crate::model::{Fact, Id, Message, Missing, ToMessage, msg};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    #[serde(default, skip_serializing_if = "is_zero")]
    pub code: i32,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

fn is_zero(code: &i32) -> bool {
    *code == 0
}

impl Reading {
    /// Of a file that does not exist.
    pub const ABSENT: i32 = 2;
    /// Of a file or folder that could not be read.
    pub const UNREADABLE: i32 = 13;
    /// The shell's code for a program that does not exist.
    pub const NO_PROGRAM: i32 = 127;
    pub const TIMED_OUT: i32 = 254;

    pub fn timed_out(&self) -> bool {
        self.code == Self::TIMED_OUT
    }

    /// Where programs put their complaint.
    pub fn last_line(&self) -> &str {
        self.text.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or("no output")
    }
}

/// The control machine's clock, in seconds since 1970, before and after the node read its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClockWindow {
    pub asked: f64,
    pub answered: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Readings {
    /// Whether the probes ran as root.
    pub root: bool,
    /// The `REVISION` of the gapcheck that asked for them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub revision: i32,
    /// Why the connection ended early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_window: Option<ClockWindow>,
    pub items: BTreeMap<String, Reading>,
}

impl Readings {
    /// Rises with each release in which a check of an earlier one has come to rest on further readings.
    pub const REVISION: i32 = 1;

    /// Judges only what the gapcheck that asked knew to ask for, so that the verdict of an older snapshot stands.
    pub fn since<T>(&self, revision: i32, judge: impl FnOnce() -> T) -> Option<T> {
        (self.revision >= revision).then(judge)
    }

    pub fn insert(&mut self, key: impl Into<String>, code: i32, text: impl Into<String>) {
        self.items.insert(key.into(), Reading { code, text: text.into() });
    }

    /// The reading as it is, even of a command that timed out.
    pub fn raw(&self, key: &str) -> Fact<&Reading> {
        #[cfg(test)]
        LOOKED_AT.with_borrow_mut(|seen| seen.insert((self.address(), key.to_owned())));
        self.items.get(key).ok_or_else(|| match &self.lost {
            Some(why) if !self.root && self.items.is_empty() => {
                Missing::new(Message::verbatim(why)).explained_by(Id::SudoNoprompt)
            }
            Some(why) => Missing::new(Message::verbatim(why)),
            None => Missing::new(msg!("the node did not report on {what}", what = subjects::of(key))),
        })
    }

    /// A command that finished, with any exit code.
    pub fn command(&self, key: &str) -> Fact<&Reading> {
        let reading = self.raw(key)?;
        if reading.timed_out() {
            return Err(timed_out(key));
        }
        Ok(reading)
    }

    /// The output of a command that succeeded.
    pub fn output(&self, key: &str) -> Fact<&str> {
        let reading = self.command(key)?;
        match reading.code {
            0 => Ok(&reading.text),
            code => Err(self.denied(msg!(
                "{what} failed with exit code {code}: {said}",
                what = subjects::of(key),
                code,
                said = reading.last_line()
            ))),
        }
    }

    /// A file's text, or `None` when it is known not to exist.
    pub fn file(&self, path: &str) -> Fact<Option<&str>> {
        let reading = self.raw(&format!("file:{path}"))?;
        match reading.code {
            0 => Ok(Some(&reading.text)),
            Reading::ABSENT => Ok(None),
            _ => Err(self.denied(msg!("cannot read {path}", path))),
        }
    }

    pub fn required_file(&self, path: &str) -> Fact<&str> {
        self.file(path)?.ok_or_else(|| Missing::new(msg!("{path} does not exist", path)))
    }

    /// The paths that matched a pattern given to `listing` or `files`.
    pub fn listing(&self, pattern: &str) -> Fact<Vec<&str>> {
        let reading = self.raw(&format!("listing:{pattern}"))?;
        match reading.code {
            0 => Ok(reading.text.lines().collect()),
            _ => Err(self.denied(msg!("cannot look for {pattern}", pattern))),
        }
    }

    /// Whether anything matched a path or pattern given to `listing`.
    pub fn exists(&self, pattern: &str) -> Fact<bool> {
        Ok(!self.listing(pattern)?.is_empty())
    }

    /// Path and text of each file that matched a pattern given to `files`.
    pub fn files(&self, pattern: &str) -> Fact<Vec<(&str, &str)>> {
        let read = |path| self.file(path).map(|text| text.map(|text| (path, text))).transpose();
        self.listing(pattern)?.into_iter().filter_map(read).collect()
    }

    /// Where a program given to `tool` is, or `None` when it is not installed.
    pub fn tool(&self, name: &str) -> Fact<Option<&str>> {
        Ok(Some(self.output(&format!("tool:{name}"))?).filter(|path| !path.is_empty()))
    }

    /// A fact that root could probably have read is put down to sudo when the probes ran without it.
    pub fn denied(&self, why: impl ToMessage) -> Missing {
        match self.root {
            true => Missing::new(why.to_message()),
            false => Missing::new(msg!("{why} without root", why)).explained_by(Id::SudoNoprompt),
        }
    }
}

pub fn timed_out(key: &str) -> Missing {
    Missing::new(msg!("{what} timed out; a larger -T gives it more time", what = subjects::of(key)))
}

#[cfg(test)]
thread_local! {
    static LOOKED_AT: std::cell::RefCell<std::collections::BTreeSet<(usize, String)>> = Default::default();
}

#[cfg(test)]
impl Readings {
    /// Also gives the `address` and key of each reading that `work` looked at.
    pub fn watch<T>(work: impl FnOnce() -> T) -> (T, Vec<(usize, String)>) {
        LOOKED_AT.take();
        (work(), Vec::from_iter(LOOKED_AT.take()))
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn as_root() -> Self {
        Self { root: true, ..Self::default() }
    }

    pub fn of_this_release(self) -> Self {
        Self { revision: Self::REVISION, ..self }
    }

    pub fn with(mut self, key: &str, code: i32, text: &str) -> Self {
        self.insert(key, code, text);
        self
    }

    pub fn with_file(self, path: &str, text: &str) -> Self {
        self.with(&format!("file:{path}"), 0, text)
    }

    pub fn without_file(self, path: &str) -> Self {
        self.with(&format!("file:{path}"), Reading::ABSENT, "")
    }

    pub fn with_listing(self, pattern: &str, paths: &[&str]) -> Self {
        self.with(&format!("listing:{pattern}"), 0, &paths.join("\n"))
    }

    pub fn with_files(self, pattern: &str, files: &[(&str, &str)]) -> Self {
        let paths: Vec<&str> = files.iter().map(|(path, _)| *path).collect();
        files.iter().fold(self.with_listing(pattern, &paths), |readings, (path, text)| readings.with_file(path, text))
    }

    pub fn with_tool(self, name: &str, path: Option<&str>) -> Self {
        self.with(&format!("tool:{name}"), 0, path.unwrap_or(""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unread_file_differs_from_an_absent_one() {
        let readings = Readings::default().without_file("/gone").with("file:/closed", 13, "");
        assert_eq!(readings.file("/gone"), Ok(None));
        assert_eq!(readings.file("/closed").unwrap_err().blocker, Some(Id::SudoNoprompt));
        assert!(readings.file("/never-asked").is_err());
    }

    #[test]
    fn a_listed_file_that_never_arrived_spoils_the_set() {
        let readings = Readings::as_root().with_listing("/d/*", &["/d/a", "/d/b"]).with_file("/d/a", "x");
        assert!(readings.files("/d/*").is_err());
    }

    #[test]
    fn a_timed_out_command_has_no_output() {
        let readings = Readings::as_root().with("df", Reading::TIMED_OUT, "partial");
        assert!(readings.output("df").unwrap_err().message.english().contains("timed out"));
    }
}
