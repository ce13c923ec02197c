//! The arguments that this process was given.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::CommandFactory;
use clap::parser::ValueSource;

use crate::cli::Cli;

/// The flags that name a file which gapcheck reads, some of them after an `@`.
const INPUTS: [&str; 13] = [
    "connection_password_file",
    "become_password_file",
    "inventory",
    "profile",
    "kubeconfig",
    "private_key",
    "vault_password_file",
    "vault_id",
    "bundle",
    "extra_vars",
    "limit",
    "adding",
    "facts",
];

pub struct Invocation {
    pub program: String,
    pub subcommand: String,
    /// In the order in which they were given.
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub struct Argument {
    /// The name of its field.
    pub id: String,
    /// The shortest spelling, as in `-i` or `--only`.
    pub flag: String,
    /// Empty for a switch.
    pub values: Vec<String>,
}

impl Argument {
    pub fn new(id: &str, flag: &str, values: &[String]) -> Self {
        Self { id: id.to_owned(), flag: flag.to_owned(), values: values.to_vec() }
    }
}

impl Invocation {
    pub fn current() -> Self {
        Self::parse(std::env::args_os().collect())
    }

    fn parse(words: Vec<OsString>) -> Self {
        let program = words.first().map(|word| word.to_string_lossy().into_owned()).unwrap_or_default();
        let mut cli = Cli::command();
        let (subcommand, given) =
            cli.try_get_matches_from_mut(words).unwrap_or_default().remove_subcommand().unwrap_or_default();
        let mut arguments = Vec::new();
        for known in cli.find_subcommand(&subcommand).into_iter().flat_map(clap::Command::get_arguments) {
            let id = known.get_id().as_str();
            if given.try_contains_id(id).is_err() || given.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            let flag =
                known.get_short().map_or_else(|| format!("--{}", known.get_long().unwrap_or(id)), |c| format!("-{c}"));
            let raw = given.get_raw(id).filter(|_| known.get_action().takes_values());
            let mut values: Vec<String> =
                raw.into_iter().flatten().map(|value| value.to_string_lossy().into()).collect();
            if let Some(delimiter) = known.get_value_delimiter() {
                values = vec![values.join(&delimiter.to_string())];
            }
            arguments.push(Argument { id: id.to_owned(), flag, values });
        }
        arguments.sort_by_key(|argument| given.index_of(&argument.id));
        Self { program, subcommand, arguments }
    }

    /// The files that the command reads, with every link resolved.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let arguments = self.arguments.iter().filter(|argument| INPUTS.contains(&argument.id.as_str()));
        let values = arguments.flat_map(|argument| &argument.values);
        let names = values.flat_map(|value| [Some(value.as_str()), value.split_once('@').map(|(_, file)| file)]);
        names.flatten().filter_map(|name| std::fs::canonicalize(name).ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_and_the_file_of_a_vault_id_are_inputs() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().canonicalize().unwrap();
        for (flag, prefix) in [("--bundle", ""), ("--vault-id", "site@"), ("-e", "@")] {
            let value = format!("{prefix}{}", path.display());
            let invocation = Invocation::parse(["gapcheck", "check", flag, value.as_str()].map(OsString::from).into());
            assert_eq!(invocation.inputs(), std::slice::from_ref(&path), "{flag}");
        }
    }
}
