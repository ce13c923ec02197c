//! The findings of `repo.config` about hooks and folders.

use crate::facts::Readings;
use crate::facts::packages::hindrances::{self, Hindrance};
use crate::model::{Fact, Finding, Findings, causes, msg};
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
            let remedy = msg!(
                "# If it is mounted read-only, take ro out of its line in /etc/fstab too.\n\
                 mount -o remount,rw \"$(findmnt -no TARGET -T {path})\"\n\
                 mkdir -p {path}\n\
                 chattr -i {path}",
                path = quote(path)
            );
            Finding::fail(Cause::PackageCacheUnwritable, message, remedy).about(path)
        }
    };
    Ok(hindrances::read(readings)?.into_iter().map(finding).collect())
}
