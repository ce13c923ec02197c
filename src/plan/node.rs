//! One host of the plan.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::on_node::NodeFile;
use super::profile::Profile;
use super::{Port, Settings, ports, role, setting};
use crate::access::Login;
use crate::input::HostVars;
use crate::model::selection::names;
use crate::model::{Fact, Message, Missing, Protocol};

pub const SSH_PORT: u16 = 22;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodePlan {
    /// The inventory name.
    pub name: String,
    /// False when `--limit` leaves it out.
    pub in_scope: bool,
    /// A member of the running cluster to which `--adding` adds others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_joined: bool,
    pub roles: Vec<String>,
    pub login: LoginSummary,
    pub settings: Settings,
    pub(super) ports: Result<Vec<Port>, String>,
    /// Variable -> the sample's placeholder that it still holds.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unfilled: BTreeMap<String, String>,
    /// The installer's configuration files that lie on the node, and went into its settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_files: Vec<NodeFile>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoginSummary {
    pub address: String,
    pub port: Option<u16>,
    /// Only `gapcheck plan` shows it.
    #[serde(skip)]
    pub user: Option<String>,
    pub local: bool,
    pub uses_password: bool,
}

impl LoginSummary {
    pub fn ssh_port(&self) -> u16 {
        self.port.unwrap_or(SSH_PORT)
    }

    /// Equal for two names of one machine.
    pub fn machine(&self) -> String {
        match self.ssh_port() {
            _ if self.local => "this machine (ansible_connection=local)".to_owned(),
            SSH_PORT => self.address.to_lowercase(),
            port => format!("{} port {port}", self.address.to_lowercase()),
        }
    }

    pub(super) fn of(name: &str, login: &Result<Login, String>) -> Self {
        match login {
            Ok(login) => Self {
                address: login.address().to_owned(),
                port: login.port,
                user: login.destination.user().map(String::from),
                local: login.is_local(),
                uses_password: login.uses_password(),
            },
            Err(_) => Self { address: name.to_owned(), ..Self::default() },
        }
    }
}

impl NodePlan {
    /// Works out its settings and ports.
    pub(super) fn resolve(&mut self, vars: &HostVars, profile: &Profile) {
        self.settings = Settings::resolve(vars, profile);
        self.ports = ports::ports_of(&self.roles, &self.settings, profile, &|name| ports::variable(vars, name))
            .map_err(|missing| missing.message.english());
    }

    pub fn runs_kubelet(&self) -> bool {
        let control_planes_do = self.settings.get(setting::CONTROL_PLANES_RUN_KUBELET) != Ok(Some(false));
        self.has(role::WORKER) || (self.has(role::CONTROL_PLANE) && control_planes_do)
    }

    /// False for an installer with an SSH client and a file of its own.
    pub fn uses_ansible(&self) -> bool {
        self.settings.get(setting::USES_ANSIBLE) != Ok(Some(false))
    }

    pub fn has(&self, role: &str) -> bool {
        self.roles.iter().any(|own| own == role)
    }

    pub fn has_any<S: AsRef<str>>(&self, roles: &[S]) -> bool {
        roles.iter().any(|role| self.has(role.as_ref()))
    }

    /// Whether something meant for these roles, or with none for every node, is meant for this one.
    pub fn is_among<S: AsRef<str>>(&self, roles: &[S]) -> bool {
        !self.is_outside() && (roles.is_empty() || self.has_any(roles))
    }

    pub fn is_outside(&self) -> bool {
        self.roles == [role::OUTSIDE]
    }

    /// Whether the node's `gapcheck_skip` names this check id or cause code. One that cannot be read waives nothing.
    pub fn waives(&self, check: &str) -> bool {
        matches!(self.settings.get(setting::SKIP), Ok(Some(terms)) if terms.iter().any(|term| names(term, check)))
    }

    pub fn port(&self, number: u16, protocol: Protocol) -> Option<&Port> {
        self.ports().ok()?.iter().find(|port| (port.number, port.protocol) == (number, protocol))
    }

    pub fn ports(&self) -> Fact<&[Port]> {
        self.ports.as_deref().map_err(|why| Missing::new(Message::verbatim(why)))
    }
}
