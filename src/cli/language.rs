//! Which language this run speaks, and its help in that language.

use std::sync::OnceLock;

use clap::{Arg, ArgAction, Command, ValueEnum};

use crate::model::{Language, Message, msg};

static CHOSEN: OnceLock<Option<Language>> = OnceLock::new();

/// The value of a flag, before the command line is parsed and whether or not it can be.
pub fn early_value(flag: &str) -> Option<String> {
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let position = words.iter().rposition(|word| word.split('=').next() == Some(flag))?;
    words[position].split_once('=').map(|(_, value)| value.to_owned()).or_else(|| words.get(position + 1).cloned())
}

fn chosen() -> Option<Language> {
    *CHOSEN.get_or_init(|| Language::from_str(&early_value("--lang")?, true).ok())
}

/// For the terminal, and what else people read.
pub fn for_people() -> Language {
    chosen().unwrap_or_else(|| Language::of_locale(|name| std::env::var(name).ok()))
}

/// For JSON and JUnit, which must not change with the machine that they are made on.
pub fn for_programs() -> Language {
    chosen().unwrap_or_default()
}

pub fn say(message: Message) -> String {
    message.render(for_people())
}

pub fn translate_help(command: Command) -> Command {
    if for_people() == Language::En {
        return command;
    }
    // clap adds its `help` subcommand only now.
    let mut command = translated(command);
    command.build();
    command.mut_subcommand("help", |help| help.about(say(msg!("Print help"))))
}

fn translated(command: Command) -> Command {
    let language = for_people();
    let own = |text: &dyn ToString| language.exactly(&text.to_string()).to_owned();
    let translate = |argument: Arg| {
        let usual = if argument.is_positional() { msg!("Arguments") } else { msg!("Options") };
        let heading = argument.get_help_heading().map_or_else(|| say(usual), |heading| own(&heading));
        let default = argument.get_default_values().first().filter(|_| argument.get_action().takes_values());
        let default = default.map(|value| say(msg!(" [default: {value}]", value = value.to_string_lossy())));
        let help = argument.get_help().map(|help| own(help)).unwrap_or_default() + &default.unwrap_or_default();
        let takes_value = argument.get_action().takes_values();
        let argument = argument.help(help).long_help(None).help_heading(&*heading.leak());
        if takes_value { argument.hide_default_value(true).hide_possible_values(true) } else { argument }
    };
    let help = Arg::new("help").short('h').long("help").action(ArgAction::Help).help("Print help");
    let version = Arg::new("version").short('V').long("version").action(ArgAction::Version).help("Print version");
    let (about, has_version) = (command.get_about().map(|about| own(about)), command.get_version().is_some());
    command
        .about(about.unwrap_or_default())
        .help_template(format!("{{about}}\n\n{} {{usage}}\n\n{{all-args}}", say(msg!("Usage:"))))
        .subcommand_help_heading(&*say(msg!("Commands")).leak())
        .disable_help_flag(true)
        .disable_version_flag(true)
        .arg(help)
        .args(has_version.then_some(version))
        .mut_args(translate)
        .mut_subcommands(translated)
}
