//! The `exec` entry of a kubeconfig's user: a program of the user's own that prints a token or a certificate.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Plugin {
    api_version: String,
    command: String,
    args: Vec<String>,
    env: Vec<Variable>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Credential {
    pub token: String,
    /// Both in PEM.
    pub client_certificate_data: String,
    pub client_key_data: String,
}

impl Plugin {
    /// It keeps standard error and the terminal, where it may ask for a login.
    pub fn run(&self, folder: &Path) -> Result<Credential> {
        #[derive(Deserialize)]
        struct Reply {
            status: Credential,
        }
        let name = &self.command;
        let request = json!({"kind": "ExecCredential", "apiVersion": self.api_version, "spec": {"interactive": false}});
        let output = Command::new(if name.contains('/') { folder.join(name) } else { name.into() })
            .args(&self.args)
            .envs(self.env.iter().map(|variable| (&variable.name, &variable.value)))
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot run the user's exec plugin {name}"))?;
        ensure!(output.status.success(), "the user's exec plugin {name} failed ({})", output.status);
        let reply = serde_json::from_slice::<Reply>(&output.stdout).ok();
        Ok(reply.with_context(|| format!("the user's exec plugin {name} printed no ExecCredential"))?.status)
    }
}
