//! `bundle.*`: what was carried to the site, held against what the installer will need.

mod blobs;
mod demand;
mod files;
mod image_index;
mod images;
mod imports;
mod lack;
mod os;
mod shipped;

pub use demand::Host;

use super::Check;
use crate::control::bundle::Bundle;
use crate::model::Findings;

pub const CHECKS: &[Check] = &[files::CHECK, images::CHECK, os::CHECK];

/// What the checks find for hosts that are not logged in to, as `plan` has them. A finding may come more than once.
pub fn without_nodes(bundle: &Bundle, hosts: &[Host]) -> Findings {
    let mut kinds: Vec<&Host> = Vec::new();
    for host in hosts.iter().filter(|host| host.is_member) {
        if !kinds.iter().any(|kind| needs_same_packages(kind, host)) {
            kinds.push(host);
        }
    }
    let packages = os::Index::of(bundle);
    let of_systems = kinds.into_iter().map(|host| os::compare(bundle, &packages, host, None));
    let of_imports = hosts.iter().map(|host| Findings::from(imports::without_node(bundle, host)));
    [files::compare(bundle, hosts), images::compare(bundle, hosts)]
        .into_iter()
        .chain(of_systems)
        .chain(of_imports)
        .collect()
}

fn needs_same_packages(one: &Host, other: &Host) -> bool {
    one.architecture == other.architecture
        && one.supply.packages == other.supply.packages
        && one.supply.shipped == other.supply.shipped
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::bundle::listing::{Listing, Package};
    use crate::facts::system::os::Distribution;
    use crate::model::Code;
    use crate::plan::Settings;
    use crate::plan::supply::Supply;

    #[test]
    fn packages_are_held_against_each_architecture() {
        let package = Package { version: "1.7-5.el9".into(), architecture: Some("amd64".into()), ..Package::default() };
        let bundle =
            Bundle { given: Some(Listing { packages: vec![package], ..Listing::default() }), ..Bundle::default() };
        let (supply, settings) = (Supply::default(), Settings::default());
        let system = Distribution { id: "rocky".into(), like: Vec::new(), name: "rocky".into(), version: "9.4".into() };
        let hosts = ["amd64", "arm64"].map(|architecture| Host {
            name: architecture,
            is_member: true,
            supply: &supply,
            settings: &settings,
            further_images: Vec::new(),
            architecture,
            system: Some(system.clone()),
        });
        let other_system = Some(Code::from(os::Cause::BundleOtherSystem));
        let is_refused = |hosts: &[Host]| without_nodes(&bundle, hosts).iter().any(|it| it.code == other_system);
        assert!(!is_refused(&hosts[..1]));
        assert!(is_refused(&hosts[..]));
    }
}
