//! Finds the sources of an inventory, and picks the reader for each.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use regex::RegexSet;

use super::config::{AnsibleConfig, expand};
use super::files::Reader;
use super::graph::Graph;
use super::vars_dirs::VarsDirs;
use super::vault::Vault;
use super::{Data, Inventory, address, extra_vars, files, ini, program, script, structured, toml_format};
use crate::input::notes::{Fault, Notes, Remarks};
use crate::input::origins::Origins;
use crate::input::text::Decoded;
use crate::input::truthy;
use crate::input::value::Hashes;

const IGNORED_ENDINGS: [&str; 12] =
    [".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];

/// What the command line says about the inventory.
#[derive(Default)]
pub struct Request<'a> {
    pub sources: &'a [PathBuf],
    pub extra_vars: &'a [String],
    pub vault_password_files: &'a [PathBuf],
    pub vault_ids: &'a [String],
    pub ask_vault_password: bool,
}

impl Inventory {
    /// Reads as Ansible does: a source that does not parse is only listed in [`Self::unread`], if another one does.
    pub fn load(request: &Request<'_>, config: &AnsibleConfig) -> Result<Self> {
        let is_named = !request.sources.is_empty();
        let configured = config.get_paths("defaults", "inventory", &["ANSIBLE_INVENTORY"]);
        let sources = if is_named { request.sources } else { &configured };
        ensure!(!sources.is_empty(), "no inventory: name one with -i, ANSIBLE_INVENTORY or ansible.cfg");

        let mut loader = Loader::new(request, config)?;
        let beside_sources: Vec<_> = sources.iter().filter_map(|source| loader.add_source(source, is_named)).collect();
        let Loader { mut graph, mut reader, unread, parsed_any, .. } = loader;
        ensure!(parsed_any, unread.join("\n"));
        graph.reconcile()?;

        let playbook_dir = config.get_path("defaults", "playbook_dir", &["ANSIBLE_PLAYBOOK_DIR"]);
        let precedence = config.get_list("defaults", "precedence", &["ANSIBLE_PRECEDENCE"]);
        let mut vars_dirs = VarsDirs::new(&beside_sources, &playbook_dir.unwrap_or_else(|| ".".into()), precedence);
        vars_dirs.read_groups(&graph, &mut reader)?;
        vars_dirs.read_hosts(&graph, &mut reader)?;
        let extra_vars = extra_vars::parse(request.extra_vars, &mut reader, graph.hashes)?;

        let (config_file, defaults, vars_files) = (config.file.clone(), Arc::default(), Vec::new());
        let data =
            Data { graph, reader, vars_dirs, config_file, defaults, vars_files, role_vars: Arc::default(), extra_vars };
        Ok(Self { data: Arc::new(data), templates: Arc::default(), config: config.clone(), unread })
    }
}

struct Loader<'a> {
    config: &'a AnsibleConfig,
    graph: Graph,
    reader: Reader,
    parsed_any: bool,
    unread: Vec<String>,
}

impl<'a> Loader<'a> {
    fn new(request: &Request<'_>, config: &'a AnsibleConfig) -> Result<Self> {
        let setting = |key, env| config.get("defaults", key, &[env]).unwrap_or_default();
        let mut graph = Graph::default();
        if setting("hash_behaviour", "ANSIBLE_HASH_BEHAVIOUR") == "merge" {
            graph.hashes = Hashes::Merge;
        }
        let renaming = setting("force_valid_group_names", "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS");
        graph.renames_groups = matches!(renaming.as_str(), "always" | "silently");

        let yaml_extensions = config.get_list("defaults", "yaml_valid_extensions", &["ANSIBLE_YAML_FILENAME_EXT"]);
        let mut reader = Reader {
            vault: Arc::new(vault(request, config)?),
            notes: Notes::default(),
            origins: Origins::default(),
            yaml_extensions: yaml_extensions.unwrap_or_else(|| [".yml", ".yaml", ".json"].map(String::from).into()),
            refuses_duplicates: setting("duplicate_dict_key", "ANSIBLE_DUPLICATE_YAML_DICT_KEY") == "error",
        };
        if let Some(file) = &config.file {
            reader.notes.add(&file.display().to_string(), config.remarks.clone());
        }
        Ok(Self { config, graph, reader, parsed_any: false, unread: Vec::new() })
    }

    /// Returns the directory in which this source's `group_vars` would be.
    fn add_source(&mut self, source: &Path, may_run: bool) -> Option<PathBuf> {
        let written = source.to_string_lossy();
        if written.contains(',') && !source.exists() {
            let outcome = self.add_host_list(&written);
            self.record(outcome);
            return None;
        }
        let source = if source.exists() { source.to_owned() } else { expand(&written) };
        if !source.is_dir() {
            let outcome = self.add_file(&source, may_run);
            self.record(outcome);
            return Some(source.parent().filter(|parent| *parent != "").unwrap_or(Path::new(".")).to_owned());
        }
        match ignored_names(self.config).and_then(|ignored| files::walk(&source, &|name, _| !ignored.is_match(name))) {
            Ok(files) if files.is_empty() => self.unread.push(format!("{written} holds no inventory file")),
            Ok(files) => {
                for file in files {
                    let outcome = self.add_file(&file, false);
                    self.record(outcome);
                }
            }
            Err(error) => self.record(Err(error)),
        }
        Some(source)
    }

    fn record(&mut self, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.parsed_any = true,
            Err(error) => self.unread.push(format!("{error:#}")),
        }
    }

    fn add_host_list(&mut self, list: &str) -> Result<()> {
        self.graph.source = None;
        let ungrouped = self.graph.add_group("ungrouped")?;
        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            let (name, port) =
                address::split_port(entry).filter(|(name, _)| !name.contains('[')).unwrap_or((entry, None));
            self.graph.add_host(name, ungrouped, port)?;
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, may_run: bool) -> Result<()> {
        let name = path.display().to_string();
        self.graph.source = Some(std::path::absolute(path)?.into());
        if program::is_program(path) {
            ensure!(may_run, "{name} is a program, and runs only when it is itself named with -i");
            return script::load(path, &mut self.graph);
        }
        let file = self.reader.text(path)?;
        let remarks = if path.extension().is_some_and(|extension| extension == "toml") {
            self.add_toml(&file)
        } else if self.reader.may_be_yaml(path) {
            self.add_yaml(&file).or_else(|as_yaml| {
                if looks_like_yaml(&file) {
                    return Err(as_yaml);
                }
                let is_meant_as_ini = path.extension().is_none() || file.text.lines().any(|line| line.starts_with('['));
                ini::parse(&file, &mut self.graph).map_err(|as_ini| if is_meant_as_ini { as_ini } else { as_yaml })
            })
        } else {
            ini::parse(&file, &mut self.graph)
        };
        self.reader.notes.add(&name, remarks.map_err(|fault| fault.in_file(&name))?);
        Ok(())
    }

    fn add_toml(&mut self, file: &Decoded) -> Result<Remarks, Fault> {
        let (groups, mut remarks) = toml_format::parse(file)?;
        structured::parse(&groups, &mut self.graph, &mut remarks)?;
        Ok(remarks)
    }

    fn add_yaml(&mut self, file: &Decoded) -> Result<Remarks, Fault> {
        let mut document = self.reader.document(file)?;
        structured::parse(&document.value, &mut self.graph, &mut document.remarks)?;
        Ok(document.remarks)
    }
}

/// Broken YAML must not get a second chance as INI, where its words would become hosts.
fn looks_like_yaml(file: &Decoded) -> bool {
    let first = file.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let word = first.and_then(|line| line.split_whitespace().next()).unwrap_or_default();
    word.starts_with(['-', '{', '%']) || word.ends_with(':') || word == "["
}

/// The names to pass over in a directory.
fn ignored_names(config: &AnsibleConfig) -> Result<RegexSet> {
    let list = |key: &str, env| {
        config
            .get_list("inventory", key, &[env])
            .or_else(|| config.get_list("defaults", &format!("inventory_{key}"), &[]))
    };
    let endings = list("ignore_extensions", "ANSIBLE_INVENTORY_IGNORE");
    let endings = endings.unwrap_or_else(|| IGNORED_ENDINGS.map(String::from).into());
    let mut patterns = list("ignore_patterns", "ANSIBLE_INVENTORY_IGNORE_REGEX").unwrap_or_default();
    patterns.extend(endings.iter().map(|ending| format!("{}$", regex::escape(ending))));
    patterns.push(r"^\.|^(host_vars|group_vars|vars_plugins)$".into());
    RegexSet::new(patterns).context("inventory_ignore_patterns has a pattern that cannot be read")
}

fn vault(request: &Request<'_>, config: &AnsibleConfig) -> Result<Vault> {
    let mut vault = Vault::default();
    let configured = config.get("defaults", "ask_vault_pass", &["ANSIBLE_ASK_VAULT_PASS"]);
    let mut ask = request.ask_vault_password || configured.is_some_and(|ask| truthy(&ask.into()) == Some(true));
    let identities = config.get_list("defaults", "vault_identity_list", &["ANSIBLE_VAULT_IDENTITY_LIST"]);
    for identity in identities.iter().flatten().chain(request.vault_ids) {
        match identity.split_once('@').map_or((None, identity.as_str()), |(id, source)| (Some(id), source)) {
            (_, "prompt" | "prompt_ask_vault_pass") => ask = true,
            (id, file) => vault.add_password_file(&expand(file), id)?,
        }
    }
    for file in request.vault_password_files {
        vault.add_password_file(&expand(&file.to_string_lossy()), None)?;
    }
    if let Some(file) = config.get_path("defaults", "vault_password_file", &["ANSIBLE_VAULT_PASSWORD_FILE"]) {
        let added = vault.add_password_file(&file, None);
        // A project's ansible.cfg often names a file that only its author has.
        if request.vault_password_files.is_empty() && request.vault_ids.is_empty() && !ask {
            added?;
        }
    }
    if ask {
        let password = rpassword::prompt_password("Vault password: ").context("cannot ask for the vault password")?;
        vault.add_password(password.as_bytes())?;
    }
    Ok(vault)
}
