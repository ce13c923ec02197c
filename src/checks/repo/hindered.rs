//! The findings of `repo.config` about hooks and folders.

use crate::checks::remedies::remount;
use crate::facts::Readings;
use crate::facts::packages::hindrances::{self, Hindrance};
use crate::facts::system::mounts;
use crate::model::{Fact, Finding, Findings, Message, causes, msg};
use crate::util::shell::quote;

causes!(AptHookBroken, PackageCacheUnwritable);

pub fn judge(readings: &Readings) -> Fact<Findings> {
    let finding = |hindrance| match hindrance {
        Hindrance::Hook(name, program) => {
            let message =
                msg!("apt will stop at its hook {name}: it runs {program}, which is not there", name, program);
            let remedy = msg!(
                "# Install that program, or delete the hook's line from the file that this shows:\n\
                 grep -rF {hook} /etc/apt/apt.conf*",
                hook = quote(name.rsplit("::").next().unwrap_or(name))
            );
            Finding::fail(Cause::AptHookBroken, message, remedy).about(program)
        }
        Hindrance::ClosedFolder(path) => {
            let message =
                msg!("the package manager's cache or state cannot be written: {path} is read-only or absent", path);
            let read_only = mounts::holding(readings, path).ok().flatten().filter(|mount| mount.has_option("ro"));
            let remedy = match read_only {
                Some(mount) => {
                    let make = Message::verbatim(format!("mkdir -p {}", quote(path)));
                    Message::join([remount(&mount.point, "ro", "rw"), make], "\n")
                }
                None => msg!(
                    "# If it is mounted read-only, take ro out of its line in /etc/fstab too.\n\
                 mount -o remount,rw \"$(findmnt -no TARGET -T {path})\"\n\
                 mkdir -p {path}\n\
                 chattr -i {path}",
                    path = quote(path)
                ),
            };
            Finding::fail(Cause::PackageCacheUnwritable, message, remedy).about(path)
        }
    };
    Ok(hindrances::read(readings)?.into_iter().map(finding).collect())
}
