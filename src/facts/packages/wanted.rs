//! What a node's package manager will be asked to install, and how the installer sets it up before.

use std::sync::LazyLock;

use super::manager::Manager;
use crate::model::{Fact, Missing, msg};
use crate::plan::supply::{Package, PackageFormat, PackageSetup, Supply};
use crate::plan::{NodePlan, Plan, setting};

/// The supply, if its packages were worked out for this manager. An old snapshot has none.
pub fn supply_for(supply: Option<&Supply>, manager: Manager) -> Option<&Supply> {
    let format = if manager == Manager::Apt { PackageFormat::Deb } else { PackageFormat::Rpm };
    supply.filter(|supply| supply.package_setup.format == Some(format))
}

pub fn setup(supply: Option<&Supply>, manager: Manager) -> &PackageSetup {
    static UNCHANGED: LazyLock<PackageSetup> = LazyLock::new(PackageSetup::default);
    supply_for(supply, manager).map_or(&UNCHANGED, |supply| &supply.package_setup)
}

/// The packages that must be installed or installable on this node.
pub fn wanted(manager: Manager, plan: &Plan, node: &NodePlan, supply: Option<&Supply>) -> Fact<Vec<Package>> {
    let (own, is_deb) = (node.settings.get(setting::PACKAGES)?, manager == Manager::Apt);
    if let Some(name) = own.iter().flatten().find(|name| !Package::is_valid(name)) {
        let (name, variable) = (format!("{name:?}"), plan.variable_for(setting::PACKAGES));
        return Err(Missing::new(msg!("{name} in {variable} is no package name", name, variable)));
    }
    if let Some(supply) = supply_for(supply, manager) {
        return Ok(supply.packages.clone());
    }
    let of_profile = &plan.profile.requirements.packages;
    let specs = own.as_ref().unwrap_or(if is_deb { &of_profile.deb } else { &of_profile.rpm });
    Ok(specs.iter().map(|spec| Package::parse(spec, is_deb)).collect())
}
