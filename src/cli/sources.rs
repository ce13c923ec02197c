//! The flags that say which inventory to read.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::input::ansible::{AnsibleConfig, Inventory, Request};
use crate::input::{ClusterFile, Input};

#[derive(clap::Args, Default)]
pub struct Sources {
    /// Ansible inventory, "host1,host2,", or the cluster file of KubeKey, sealos or k0sctl; may be repeated
    #[arg(short, long, alias = "inventory-file", value_name = "INVENTORY")]
    pub inventory: Vec<PathBuf>,
    /// Only the hosts that match this Ansible pattern, or the patterns in @FILE
    #[arg(short, long, value_name = "PATTERN")]
    pub limit: Option<String>,
    /// Variables that override all others: name=value, JSON, YAML or @FILE; may be repeated
    #[arg(short, long, value_name = "VARS")]
    pub extra_vars: Vec<String>,
    /// File or program that gives an Ansible Vault password; may be repeated
    #[arg(long, alias = "vault-pass-file", value_name = "FILE")]
    pub vault_password_file: Vec<PathBuf>,
    /// The same as LABEL@FILE or LABEL@prompt; may be repeated
    #[arg(long, value_name = "ID")]
    pub vault_id: Vec<String>,
    /// Ask for the Ansible Vault password
    #[arg(short = 'J', long, alias = "ask-vault-password")]
    pub ask_vault_pass: bool,
}

impl Sources {
    /// The inventories, as a `Selection` keeps them.
    pub fn names(&self) -> Vec<String> {
        self.inventory.iter().map(|path| path.display().to_string()).collect()
    }

    /// Reads the whole inventory or fails: a file that is passed over would shrink the run.
    pub fn load(&self) -> Result<Box<dyn Input>> {
        if let Some(file) = ClusterFile::load(&self.inventory, &self.extra_vars)? {
            return Ok(Box::new(file));
        }
        let inventory = self.load_as_ansible()?;
        ensure!(inventory.unread().is_empty(), inventory.unread().join("\n"));
        Ok(Box::new(inventory))
    }

    /// Carries on past a source that does not parse, as long as another one does.
    pub fn load_as_ansible(&self) -> Result<Inventory> {
        let config = AnsibleConfig::find()?;
        let request = Request {
            sources: &self.inventory,
            extra_vars: &self.extra_vars,
            vault_password_files: &self.vault_password_file,
            vault_ids: &self.vault_id,
            ask_vault_password: self.ask_vault_pass,
        };
        Inventory::load(&request, &config)
    }
}
