//! Which package manager a node has.

use std::fmt;

use crate::facts::system::os::{Distribution, Family};
use crate::facts::{Reading, Readings};
use crate::model::{Fact, Missing, msg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    /// Version 3, as on CentOS 7. Later systems' `yum` is dnf.
    Yum,
    Dnf,
    Dnf5,
    Apt,
}

impl Manager {
    pub fn read(readings: &Readings) -> Fact<Option<Self>> {
        let text = readings.output("repo:manager")?;
        match text.split(' ').next() {
            Some("none") => Ok(None),
            word => [Self::Yum, Self::Dnf, Self::Dnf5, Self::Apt]
                .into_iter()
                .find(|manager| Some(manager.to_string().as_str()) == word)
                .map(Some)
                .ok_or_else(|| Missing::garbled(msg!("the package manager's name"), text)),
        }
    }

    pub fn program(readings: &Readings) -> Fact<&str> {
        Ok(readings.output("repo:manager")?.split_once(' ').map_or("", |(_, path)| path))
    }

    /// The Python that its first line names, if that does not exist.
    pub fn lost_interpreter(self, readings: &Readings) -> Fact<Option<&str>> {
        const KEY: &str = "repo:interpreter";
        if self == Self::Apt {
            return Ok(None);
        }
        match readings.raw(KEY)? {
            Reading { code: Reading::ABSENT, text } => Ok(Some(text)),
            _ => readings.output(KEY).map(|_| None),
        }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Yum => "yum",
            Self::Dnf => "dnf",
            Self::Dnf5 => "dnf5",
            Self::Apt => "apt",
        })
    }
}

/// Whether the distribution comes with one of these managers.
pub fn is_expected(readings: &Readings) -> Fact<bool> {
    Ok(Distribution::read(readings)?.family() != Family::Other)
}
