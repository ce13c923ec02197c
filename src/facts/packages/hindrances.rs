//! What stops a real run of the package manager, and not gapcheck's, which has no hooks and writes elsewhere.

use crate::facts::Readings;
use crate::model::Fact;

const OF_APT: &str = "repo:apt-hindrances";
/// Only there when it is closed.
const YUM_CACHE: &str = "repo:closed-cache";

pub enum Hindrance<'a> {
    /// The name of apt's option, and the program that is gone.
    Hook(&'a str, &'a str),
    ClosedFolder(&'a str),
}

/// Only root can tell a folder that nobody may write.
pub fn read(readings: &Readings) -> Fact<Vec<Hindrance<'_>>> {
    let said = if readings.items.contains_key(OF_APT) { readings.output(OF_APT)? } else { "" };
    let of_apt = said.lines().filter_map(|line| match line.split_once(' ')? {
        ("hook", rest) => rest.split_once(' ').map(|(name, program)| Hindrance::Hook(name, program)),
        ("folder", path) => Some(Hindrance::ClosedFolder(path)),
        _ => None,
    });
    let of_yum = readings.items.get(YUM_CACHE).map(|folder| Hindrance::ClosedFolder(&folder.text));
    Ok(of_apt.chain(of_yum).filter(|_| readings.root).collect())
}
