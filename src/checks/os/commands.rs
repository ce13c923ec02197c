//! The part of `os.supported` that is about the installer's own commands.

use std::path::Path;

use indexmap::IndexSet;

use crate::checks::Node;
use crate::facts::commands;
use crate::facts::system::os::{Family, install_command};
use crate::model::{Fact, Finding, Findings, Message, causes, msg};
use crate::plan::setting;

causes!(CommandOffPath, InstallerProgramMissing, EnvironmentDropped);

pub fn judge(node: &Node, family: Family) -> Findings {
    let mut found = Findings::from(off_path(node));
    found.add(missing(node, family));
    found.add(dropped(node));
    found
}

/// One finding, since one line of sudoers mends them all.
fn off_path(node: &Node) -> Fact<Option<Finding>> {
    let (mut names, mut folders) = (Vec::new(), IndexSet::new());
    for name in node.settings.get(setting::BARE_COMMANDS)?.unwrap_or_default() {
        if let Some(path) = commands::off_path(node.readings, &name)? {
            folders.extend(Path::new(path).parent().and_then(Path::to_str));
            names.push(name);
        }
    }
    if names.is_empty() {
        return Ok(None);
    }
    let (path, folders) = (commands::given_path(node.readings)?, Vec::from_iter(folders).join(":"));
    let message = msg!(
        "root's PATH lacks {folders}, so the installer's tasks will not find {names}",
        folders,
        names = Message::join(names, ", ")
    );
    let remedy = msg!(
        "# Add {folders} to secure_path with visudo, or to the PATH of the login if that is root:\n\
         #   Defaults secure_path=\"{path}:{folders}\"",
        folders,
        path
    );
    Ok(Some(Finding::fail(Cause::CommandOffPath, message, remedy).about(folders).evidence([format!("PATH={path}")])))
}

fn missing(node: &Node, family: Family) -> Fact<Findings> {
    let judge = |name: &String| {
        let install = match family {
            Family::Rpm => family.command("install", &format!("'*bin/{name}'")),
            _ => format!("# {}", install_command(node.readings, ["PACKAGE"; 3])),
        };
        let message = msg!("{name}, which the installer runs and does not install, is missing", name);
        let remedy = msg!("# Install the package that holds {name}.\n{install}", name, install);
        let failure = Finding::fail(Cause::InstallerProgramMissing, message, remedy).about(name);
        Fact::Ok((!commands::is_installed(node.readings, name)?).then_some(failure))
    };
    Ok(node.settings.get(setting::NEEDED_PROGRAMS)?.iter().flatten().map(judge).collect())
}

/// A risk, since gapcheck always becomes root, and the installer does so only when it is told to.
fn dropped(node: &Node) -> Fact<Findings> {
    let judge = |name: &String| {
        let message = msg!("the installer's tasks read {name}, which root's environment lacks", name);
        let remedy =
            msg!("# Log in as root over SSH, or keep it with visudo:\n#   Defaults env_keep += \"{name}\"", name);
        let risk = Finding::risk(Cause::EnvironmentDropped, message, remedy).about(name);
        Fact::Ok((!commands::is_exported(node.readings, name)?).then_some(risk))
    };
    Ok(node.settings.get(setting::NEEDED_ENVIRONMENT)?.iter().flatten().map(judge).collect())
}
