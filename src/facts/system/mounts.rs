//! The node's mount table.

use std::borrow::Cow;
use std::path::Path;

use crate::facts::Readings;
use crate::model::{Fact, Missing};

const TABLE: &str = "/proc/self/mountinfo";
pub const CGROUP_ROOT: &str = "/sys/fs/cgroup";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    pub point: String,
    pub file_system: String,
    pub source: String,
    /// Those of the mount, then those of its file system.
    pub options: Vec<String>,
}

impl Mount {
    pub fn has_project_quota(&self) -> bool {
        self.file_system == "xfs" && ["prjquota", "pquota", "pqnoenforce"].iter().any(|own| self.has_option(own))
    }

    pub fn has_option(&self, option: &str) -> bool {
        self.options.iter().any(|own| own == option)
    }
}

/// The mounts whose point is wanted, the latest first. A node with many pods has thousands, so the rest stay text.
fn matching(readings: &Readings, is_wanted: impl Fn(&Path) -> bool) -> Fact<Vec<Mount>> {
    let mut mounts = Vec::new();
    let table = readings.required_file(TABLE)?;
    if table.is_empty() {
        return Err(Missing::garbled(TABLE, table));
    }
    for line in table.lines().rev() {
        let garbled = || Missing::garbled(TABLE, line);
        let point = line.split(' ').nth(4).ok_or_else(garbled)?;
        if is_wanted(Path::new(&*unescape(point))) {
            mounts.push(parse(line).ok_or_else(garbled)?);
        }
    }
    Ok(mounts)
}

pub fn all(readings: &Readings) -> Fact<Vec<Mount>> {
    matching(readings, |_| true)
}

/// What is mounted exactly there.
pub fn at(readings: &Readings, point: &str) -> Fact<Option<Mount>> {
    Ok(matching(readings, |own| own == point)?.into_iter().next())
}

/// The mount that holds a path without symbolic links. A later mount hides what is at or below its point.
pub fn holding(readings: &Readings, path: &str) -> Fact<Option<Mount>> {
    let above = matching(readings, |point| Path::new(path).starts_with(point))?;
    // The root can be listed after its children, as it is after pivot_root.
    Ok(above.into_iter().min_by_key(|mount| mount.point == "/"))
}

/// Whether the node uses cgroup v2 alone. A hybrid, with v2 mounted further down, counts as v1.
pub fn has_unified_cgroups(readings: &Readings) -> Fact<bool> {
    Ok(holding(readings, CGROUP_ROOT)?.is_some_and(|mount| mount.file_system == "cgroup2"))
}

fn parse(line: &str) -> Option<Mount> {
    let (mount, file_system) = line.split_once(" - ")?;
    let [_, _, _, _, point, options, ..] = mount.split(' ').collect::<Vec<_>>()[..] else { return None };
    let [kind, source, super_options, ..] = file_system.split(' ').collect::<Vec<_>>()[..] else { return None };
    Some(Mount {
        point: unescape(point).into(),
        file_system: kind.to_owned(),
        source: unescape(source).into(),
        options: options.split(',').chain(super_options.split(',')).map(str::to_owned).collect(),
    })
}

/// Undoes the octal escapes that the kernel uses for white space.
fn unescape(field: &str) -> Cow<'_, str> {
    if !field.contains('\\') {
        return field.into();
    }
    field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_mount_above_a_path_holds_it() {
        let text = "2 1 8:1 / /var/lib rw - xfs /dev/a rw\n1 0 8:0 / / rw - ext4 /dev/b rw\n\
                    3 2 0:9 / /var/lib/my\\040data ro,noexec - tmpfs tmpfs rw\n";
        let readings = Readings::as_root().with_file(TABLE, text);
        let holding = |path| holding(&readings, path).unwrap().unwrap();
        assert_eq!(holding("/var/lib/docker").file_system, "xfs");
        assert_eq!(holding("/var/library").file_system, "ext4");
        assert!(holding("/var/lib/my data/x").has_option("noexec"));
    }
}
