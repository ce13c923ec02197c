//! The command with which the installer pulls an image.

use crate::facts::http::Credentials;
use crate::facts::runtime::{Flag, Kind};
use crate::input::truthy;
use crate::model::Fact;
use crate::plan::{Settings, setting};
use crate::util::location::file_name;
use crate::util::secret;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Nerdctl,
    Ctr,
    /// crictl or docker, which leave the pull to the daemon.
    Daemon,
}

#[derive(Clone)]
pub struct Client {
    pub program: Program,
    pub(super) is_insecure: bool,
    pub(super) login: Option<Credentials>,
}

impl Client {
    /// `None` when the profile does not say, and the pull is taken for the kubelet's.
    pub fn planned(settings: &Settings, runtime: Kind) -> Fact<Option<Self>> {
        let Some(command) = settings.get(setting::PULL_COMMAND)? else { return Ok(None) };
        let words = shlex::split(&command).unwrap_or_default();
        let program = words.iter().filter(|_| runtime == Kind::Containerd).find_map(|word| match file_name(word) {
            "nerdctl" => Some(Program::Nerdctl),
            "ctr" => Some(Program::Ctr),
            _ => None,
        });
        let flags = Flag::parse_all(&words);
        let value = |names: &[&str]| flags.iter().rfind(|flag| names.contains(&&*flag.name)).map(|flag| &flag.value);
        // A switch takes the next word for its value, and that may be the subcommand.
        let is_insecure = value(&["--insecure-registry", "--plain-http", "--skip-verify", "-k"])
            .is_some_and(|value| truthy(&value.as_str().into()) != Some(false));
        let login = value(&["--user", "-u"]).map(|login| {
            secret::remember(login);
            Credentials(login.clone())
        });
        Ok(Some(Self { program: program.unwrap_or(Program::Daemon), is_insecure, login }))
    }
}
