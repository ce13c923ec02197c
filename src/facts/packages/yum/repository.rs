//! One repository, with what it inherits from `[main]`.

use std::collections::BTreeMap;

use crate::facts::packages::manager::Manager;
use crate::plan::supply::{AddedRepository, ProxyEnvironment};
use crate::util::shell::quote;

#[derive(Clone, Debug)]
pub struct Repository {
    pub id: String,
    /// The section's name as it is written, variables and all.
    pub section: String,
    pub file: String,
    pub base_urls: Vec<String>,
    /// A metalink or a mirror list.
    pub mirror_list: Option<String>,
    pub key_urls: Vec<String>,
    /// Expanded and valid, the inherited ones included.
    pub options: BTreeMap<String, String>,
    /// Set when it is the installer that writes it.
    pub added: Option<AddedRepository>,
    /// True when it is in this state only after the installer's later edits.
    pub is_later: bool,
    pub inherits_proxy: bool,
    /// Where the installer does not leave the manager the node's own.
    pub environment: Option<ProxyEnvironment>,
    /// Tells its answers from those of other states of the same repository.
    pub owner: String,
}

impl Repository {
    pub fn new(id: String, section: &str, file: &str, options: BTreeMap<String, String>) -> Self {
        let urls = |key: &str| -> Vec<String> {
            let as_url = |url: String| if url.starts_with('/') { format!("file://{url}") } else { url };
            options.get(key).map(|value| list(value)).into_iter().flatten().map(as_url).collect()
        };
        let mirror_list = urls("metalink").into_iter().chain(urls("mirrorlist")).next();
        let (base_urls, key_urls) = (urls("baseurl"), urls("gpgkey"));
        let (section, file, owner) = (section.to_owned(), file.to_owned(), id.clone());
        let (added, is_later, inherits_proxy, environment) = Default::default();
        Self {
            id,
            section,
            file,
            base_urls,
            mirror_list,
            key_urls,
            options,
            added,
            is_later,
            inherits_proxy,
            environment,
            owner,
        }
    }

    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        boolean(self.option(key)?, Manager::Dnf)
    }

    /// Whether the manager goes on without it when it does not answer.
    pub fn is_optional(&self) -> bool {
        self.flag("skip_if_unavailable") == Some(true)
    }

    pub fn timeout_s(&self) -> u32 {
        let own = self.option("timeout").and_then(|seconds| seconds.parse::<f32>().ok());
        own.filter(|seconds| *seconds >= 1.0).map_or(30, |seconds| seconds.min(120.0) as u32)
    }

    pub fn checks_packages(&self) -> bool {
        self.flag("gpgcheck") == Some(true)
    }

    pub fn checks_metadata(&self) -> bool {
        self.flag("repo_gpgcheck") == Some(true)
    }

    pub fn addresses(&self) -> impl Iterator<Item = &String> {
        self.base_urls.iter().chain(&self.mirror_list)
    }

    /// A command that needs no plug-in.
    pub fn command_to_disable(&self) -> String {
        let header = format!(r"/^[^[:alnum:]#;]*\[{}\]/", self.section.replace('.', r"\.").replace('$', r"\$"));
        let drop_old = format!(r"{header},/^[[:space:]]*\[/{{/^enabled[[:space:]]*[=:]/d}}");
        format!(
            "sed -i.bak -e {} -e {} {}",
            quote(&drop_old),
            quote(&format!("{header}a enabled=0")),
            quote(&self.file)
        )
    }
}

pub fn list(value: &str) -> Vec<String> {
    let items = value.split([',', ' ', '\t', '\n']).map(|item| item.trim_matches(['"', '\'']));
    items.filter(|item| !item.is_empty()).map(String::from).collect()
}

pub fn boolean(value: &str, manager: Manager) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "1" | "yes" | "true" => Some(true),
        "0" | "no" | "false" => Some(false),
        word @ ("on" | "off") if manager != Manager::Yum => Some(word == "on"),
        _ => None,
    }
}
