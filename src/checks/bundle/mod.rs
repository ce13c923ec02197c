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
        if !kinds
            .iter()
            .any(|kind| kind.supply.packages == host.supply.packages && kind.supply.shipped == host.supply.shipped)
        {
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
