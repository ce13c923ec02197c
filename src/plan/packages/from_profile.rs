//! Without a tree: what the profile knows of the installer's package tasks.

use super::draft::{Draft, YUM_FOLDER, rendered, section, text};
use crate::input::{HostVars, RenderError};
use crate::plan::requirements::Packages;
use crate::plan::supply::{AddedRepository, Edit, Install, PackageRules, ProxyLine, ProxyRule, RepositoryRule};

/// `base` is what every node gets.
pub fn from_profile(rules: &PackageRules, base: &Packages, vars: &HostVars) -> Draft {
    let Some(mut draft) = Draft::start(rules, vars) else { return Draft::default() };
    for spec in if draft.is_deb() { &base.deb } else { &base.rpm } {
        draft.add_package(spec, &[], rules);
    }
    for (name, rule) in &rules.repositories {
        let result = add_repository(&mut draft, rule, vars);
        draft.unless_flawed(&format!("the repository {name}"), vars, result);
    }
    for (name, install) in &rules.installs {
        let result = add_install(&mut draft, install, rules, vars);
        draft.unless_flawed(&format!("the packages for {name}"), vars, result);
    }
    let result = add_proxy(&mut draft, &rules.proxy, vars);
    draft.unless_flawed("the proxy", vars, result);
    let later: Vec<&String> = draft.setup.repositories.iter().filter(|it| it.is_later).map(|it| &it.id).collect();
    for package in &mut draft.packages {
        package.is_later &= package.repositories.iter().any(|id| later.contains(&id));
    }
    draft
}

fn holds(vars: &HostVars, condition: &Option<String>, otherwise: bool) -> Result<bool, RenderError> {
    condition.as_ref().map_or(Ok(otherwise), |condition| vars.holds(condition))
}

fn value_of(vars: &HostVars, variable: &str) -> Result<Option<String>, RenderError> {
    Ok(vars.get(variable)?.as_ref().and_then(text))
}

fn add_repository(draft: &mut Draft, rule: &RepositoryRule, vars: &HostVars) -> Result<(), RenderError> {
    if rule.source.is_some() != draft.is_deb() || !holds(vars, &rule.when, true)? {
        return Ok(());
    }
    let mut repository = AddedRepository {
        id: rule.id.clone(),
        address: value_of(vars, &rule.variable)?,
        variable: Some(rule.variable.clone()),
        key_variable: rule.key_variable.clone(),
        is_later: rule.is_later,
        ..AddedRepository::default()
    };
    if let Some(address) = repository.address.clone() {
        repository.key = rendered(vars, &rule.key)?;
        if let Some(source) = &rule.source {
            (repository.address, repository.brings_key) = (rendered(vars, source)?, repository.key.is_none());
        } else {
            let checks = u8::from(repository.key.is_some()).to_string();
            let mut options = vec![("baseurl".to_owned(), address), ("gpgcheck".to_owned(), checks)];
            options.extend(repository.key.clone().map(|key| ("gpgkey".to_owned(), key)));
            for (name, template) in &rule.options {
                options.extend(rendered(vars, template)?.map(|value| (name.clone(), value)));
            }
            if rule.replaces_all {
                draft.add_edit(Edit::Remove { file: format!("{YUM_FOLDER}/*") }, rule.is_later);
            }
            let (file, text) = (format!("{YUM_FOLDER}/{}.repo", rule.file), section(&rule.id, options));
            draft.add_edit(Edit::Section { file, id: rule.id.clone(), text }, rule.is_later);
        }
    }
    draft.add_repository(repository, None);
    Ok(())
}

fn add_install(draft: &mut Draft, install: &Install, rules: &PackageRules, vars: &HostVars) -> Result<(), RenderError> {
    if !holds(vars, &install.when, true)? {
        return Ok(());
    }
    let is_deb = draft.is_deb();
    for name in if is_deb { &install.deb } else { &install.rpm } {
        let version = match rules.pins.get(name) {
            Some(pin) if value_of(vars, &pin.variable)?.is_some() => {
                rendered(vars, if is_deb { &pin.deb } else { &pin.rpm })?
            }
            _ => None,
        };
        let separator = if is_deb { '=' } else { '-' };
        let spec = version.map_or(name.clone(), |version| format!("{name}{separator}{version}"));
        draft.add_package(&spec, install.repository.as_slice(), rules);
    }
    draft.setup.removed.extend(install.removes.iter().cloned());
    Ok(())
}

fn add_proxy(draft: &mut Draft, rule: &ProxyRule, vars: &HostVars) -> Result<(), RenderError> {
    let url = |variable: &Option<String>| variable.as_ref().map_or(Ok(None), |variable| value_of(vars, variable));
    if !draft.is_deb() && holds(vars, &rule.sets_yum, false)? {
        let depends_on_release = holds(vars, &rule.depends_on_release, false)?;
        draft.setup.proxy_line =
            Some(ProxyLine { url: url(&rule.http)?, depends_on_release, kept_by: rule.kept_by.clone() });
    } else if draft.is_deb() && holds(vars, &rule.sets_apt, false)? {
        for (scheme, variable) in [("http", &rule.http), ("https", &rule.https)] {
            draft.setup.apt_proxies.extend(url(variable)?.map(|url| (scheme.to_owned(), url)));
        }
    }
    Ok(())
}
