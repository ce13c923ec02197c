//! The files of installers that do not use Ansible -> hosts, groups and variables.

mod documents;
mod environment;
mod field;
mod file;
mod k0sctl;
mod kubekey3;
mod kubekey4;
mod login;
mod member;
mod sealos;
mod variables;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use file::File;
use member::Member;
use regex::regex;
use variables::Cluster;

use super::ansible::{self, MAX_HOSTS, TOO_MANY_HOSTS};
use super::notes::Notes;
use super::value::{Hashes, Map};
use super::{AccessFlags, Conventions, Host, HostVars, Hosts, Input, Patterns};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    KubeKey3,
    KubeKey4,
    Sealos,
    K0sctl,
}

impl Format {
    /// What a profile's `selected_by` names, and what a person would call it.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::KubeKey3 => ("file:kubekey3", "a cluster file of KubeKey 3"),
            Self::KubeKey4 => ("file:kubekey4", "a file of KubeKey 4"),
            Self::Sealos => ("file:sealos", "a Clusterfile of sealos"),
            Self::K0sctl => ("file:k0sctl", "a configuration of k0sctl"),
        }
    }

    /// Goes by the text, so that a file with a mistake is still known, and gets its own reader's message.
    fn of(file: &File) -> Result<Option<Self>> {
        let api = regex!(r#"(?m)(?:^|^\s*\{\s*|^[^#\n]*")apiVersion"?[ \t]*:\s*["']?([\w./-]+)"#);
        for found in api.captures_iter(&file.text) {
            match found[1].split_once('/').unwrap_or_default() {
                ("kubekey.kubesphere.io", "v1") => return Ok(Some(Self::KubeKey4)),
                ("kubekey.kubesphere.io", _) => return Ok(Some(Self::KubeKey3)),
                ("apps.sealos.io", _) => return Ok(Some(Self::Sealos)),
                ("k0sctl.k0sproject.io" | "k0s.k0sproject.io", _) => return Ok(Some(Self::K0sctl)),
                (group, _) if group.starts_with("sealer.") => {
                    bail!("{} is a Clusterfile of sealer, which is not sealos, and is not supported", file.name)
                }
                _ => {}
            }
        }
        // KubeKey 3 never looks at apiVersion.
        if regex!(r"(?m)^kind: *Cluster\b").is_match(&file.text) && file.text.contains("roleGroups:") {
            return Ok(Some(Self::KubeKey3));
        }
        let lists_nodes = regex!(r"(?m)^nodes:\s*(#.*\s*)*[-\[]").is_match(&file.text);
        ensure!(
            !(lists_nodes && regex!(r"\baddress *:").is_match(&file.text)),
            "{} is a cluster.yml of RKE1, which is archived and not supported; gapcheck reads RKE2's inventories",
            file.name
        );
        Ok(None)
    }
}

pub struct ClusterFile {
    format: Format,
    /// The file that lists the hosts.
    path: Arc<Path>,
    members: Vec<Member>,
    extra_vars: Arc<Map>,
    notes: Notes,
}

impl ClusterFile {
    /// `None` when no source is such a file.
    pub fn load(sources: &[PathBuf], extra_vars: &[String]) -> Result<Option<Self>> {
        let Some((format, mut files)) = recognise(sources)? else { return Ok(None) };
        let mut notes = Notes::default();
        if format == Format::K0sctl {
            files.iter_mut().for_each(|file| file.text = environment::expand(&file.text, &|it| std::env::var(it).ok()));
        }
        let documents = documents::of_all(&files, format == Format::Sealos, &mut notes)?;
        let (file, members) = match format {
            Format::KubeKey3 => kubekey3::read(&documents)?,
            Format::KubeKey4 => kubekey4::read(&documents, &mut notes)?,
            Format::Sealos => sealos::read(&documents)?,
            Format::K0sctl => k0sctl::read(&documents)?,
        };
        ensure!(members.len() <= MAX_HOSTS, "{}: {TOO_MANY_HOSTS}", file.name);
        let (path, extra_vars) = (std::path::absolute(&file.path)?.into(), ansible::extra_variables(extra_vars)?);
        Ok(Some(Self { format, path, members, extra_vars, notes }))
    }

    /// For a command that takes only Ansible's inventories.
    pub fn refuse(sources: &[PathBuf]) -> Result<()> {
        let Some((format, files)) = recognise(sources)? else { return Ok(()) };
        bail!("{} is {}, not an Ansible inventory; `gapcheck plan` lists its hosts", files[0].name, format.names().1)
    }
}

/// The one format of all the sources, if any of them is a cluster file.
fn recognise(sources: &[PathBuf]) -> Result<Option<(Format, Vec<File>)>> {
    let (mut known, mut others) = (Vec::new(), Vec::new());
    for source in sources {
        let file = File::read(source).filter(|file| !file.text.starts_with("#!"));
        match file.as_ref().map(Format::of).transpose()?.flatten().zip(file) {
            Some(found) => known.push(found),
            None => others.push(source.display().to_string()),
        }
    }
    let Some((format, first)) = known.first() else { return Ok(None) };
    others.extend(known.iter().filter(|(other, _)| other != format).map(|(_, file)| file.name.clone()));
    ensure!(others.is_empty(), "{} is {}, and {} is not, or cannot be read", first.name, format.names().1, others[0]);
    Ok(Some((*format, known.into_iter().map(|(_, file)| file).collect())))
}

impl Input for ClusterFile {
    fn signs(&self) -> HashSet<String> {
        [self.format.names().0.to_owned()].into()
    }

    fn description(&self) -> Option<&'static str> {
        Some(self.format.names().1)
    }

    fn hosts(mut self: Box<Self>, installer: &Conventions, flags: &AccessFlags, patterns: Patterns) -> Result<Hosts> {
        for member in &mut self.members {
            Hashes::Merge.overlay(&mut member.vars, &self.extra_vars);
        }
        let cluster = Arc::new(Cluster::new(self.path.clone(), self.members, &installer.defaults));
        let listed = cluster.members.iter().map(|member| (&*member.name, &member.groups[..]));
        let [limit, adding] = ansible::select_among(listed, patterns)?;
        let engine = Arc::default();
        let host = |(index, member): (usize, &Member)| Host {
            name: member.name.to_string(),
            origin: Some(self.path.clone()),
            in_scope: limit.as_ref().is_none_or(|names| names.contains(&*member.name)),
            has_joined: adding.as_ref().is_some_and(|names| !names.contains(&*member.name)),
            login: member.access.login(flags),
            groups: member.groups.clone(),
            listed_groups: member.groups.clone(),
            vars: HostVars::new(&engine, cluster.variables_of(index)),
        };
        let hosts = cluster.members.iter().enumerate().map(host).collect();
        Ok(Hosts { hosts, notes: self.notes.as_slice().to_vec() })
    }
}
