//! The lists of one host while they are gathered, from the profile or from the tree.

use regex::regex;
use serde_json::Value as Json;

use crate::input::value::Value;
use crate::input::{HostVars, RenderError};
use crate::plan::supply::{
    AddedRepository, Edit, Gap, Package, PackageFormat, PackageRules, PackageSetup, ProxyEnvironment, Supply,
};
use crate::util::credentials;

pub const YUM_FOLDER: &str = "/etc/yum.repos.d";

#[derive(Clone, Default)]
pub struct Draft {
    pub(super) packages: Vec<Package>,
    pub(super) setup: PackageSetup,
    pub(super) gaps: Vec<Gap>,
}

impl Draft {
    /// `None` when the host's package manager is unknown, or neither yum nor apt.
    pub(super) fn start(rules: &PackageRules, vars: &HostVars) -> Option<Self> {
        let format = match vars.get("ansible_pkg_mgr").ok()??.as_str()? {
            "apt" => PackageFormat::Deb,
            "yum" | "dnf" | "dnf5" => PackageFormat::Rpm,
            _ => return None,
        };
        let mut draft = Self::default();
        (draft.setup.format, draft.setup.proxy_variable) = (Some(format), rules.proxy.http.clone());
        if let Some(ProxyEnvironment { http, https, exempt }) = &rules.environment {
            let text = |template: &Option<String>| rendered(vars, template.as_deref().unwrap_or_default());
            let environment = || Ok(ProxyEnvironment { http: text(http)?, https: text(https)?, exempt: text(exempt)? });
            draft.setup.environment = draft.unless_flawed("the proxy", vars, environment());
        }
        Some(draft)
    }

    pub(super) fn is_deb(&self) -> bool {
        self.setup.format == Some(PackageFormat::Deb)
    }

    /// The first install that names a package counts.
    pub(super) fn add_package(&mut self, spec: &str, repositories: &[String], rules: &PackageRules) {
        let package = Package::parse(spec, self.is_deb());
        for repository in self.setup.repositories.iter_mut().filter(|it| repositories.contains(&it.id)) {
            repository.is_used = true;
        }
        if !self.packages.iter().any(|known| known.spec == spec) {
            let variable = rules.pins.get(&package.name).map(|pin| pin.variable.clone());
            let (repositories, is_later) = (repositories.to_vec(), !self.setup.later_edits.is_empty());
            self.packages.push(Package { variable, repositories, is_later, ..package });
        }
    }

    /// It replaces an earlier one with its id.
    pub(super) fn add_repository(&mut self, mut repository: AddedRepository, place: Option<String>) {
        if let Some(line) = repository.address.as_mut().filter(|_| self.is_deb()) {
            *line = line.split_whitespace().collect::<Vec<_>>().join(" ");
            if !regex!(r"^deb (\[[^\]]*\] ?)?[\w+]+:\S+ (\S*/|\S+ \S.*)$").is_match(line) {
                let name = repository.variable.as_ref().unwrap_or(&repository.id);
                let cause = format!("\"{}\" is no source line of apt", credentials::masked(line));
                return self.add_gap(name, place, cause, true);
            }
        }
        self.setup.repositories.retain(|known| known.id != repository.id);
        self.setup.repositories.push(repository);
    }

    pub(super) fn add_edit(&mut self, edit: Edit, is_later: bool) {
        if is_later { &mut self.setup.later_edits } else { &mut self.setup.edits }.push(edit);
    }

    pub(super) fn add_gap(&mut self, name: &str, place: Option<String>, cause: String, stops_installer: bool) {
        let gap = Gap { name: name.to_owned(), place, cause, stops_installer, is_image: false };
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    /// Notes an error as a gap.
    pub(super) fn unless_flawed<T>(
        &mut self,
        name: &str,
        vars: &HostVars,
        result: Result<T, RenderError>,
    ) -> Option<T> {
        result.map_err(|error| self.add_gap(name, vars.place_of(&error), error.cause.clone(), false)).ok()
    }

    /// `own` is the user's list. It replaces the installer's, and may draw on every repository that is added.
    pub fn fill(mut self, supply: &mut Supply, own: Option<Vec<String>>) {
        if let Some(specs) = own.filter(|_| self.setup.format.is_some()) {
            let usable = self.setup.repositories.iter().filter(|it| it.is_used && it.address.is_some());
            let repositories: Vec<String> = usable.map(|repository| repository.id.clone()).collect();
            self.packages.clear();
            self.gaps.retain(|gap| gap.stops_installer);
            for spec in specs.iter().filter(|spec| Package::is_valid(spec)) {
                self.add_package(spec, &repositories, &PackageRules::default());
            }
        }
        (supply.packages, supply.package_setup, supply.package_gaps) = (self.packages, self.setup, self.gaps);
    }
}

/// `None` for nothing and for empty text.
pub(super) fn text(value: &Json) -> Option<String> {
    let text = Value::from(value).python_text().filter(|_| !value.is_null())?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn rendered(vars: &HostVars, template: &str) -> Result<Option<String>, RenderError> {
    Ok(text(&vars.render(&Value::text(template))?))
}

/// A section of a `.repo` file.
pub(super) fn section(id: &str, options: impl IntoIterator<Item = (String, String)>) -> String {
    let lines = options.into_iter().map(|(name, value)| format!("{name}={}\n", value.replace('\n', "\n  ")));
    format!("[{id}]\nname={id}\n{}", lines.collect::<String>())
}
