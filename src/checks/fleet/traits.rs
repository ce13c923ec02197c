//! What nodes are compared in.

use crate::checks::repo;
use crate::facts::Readings;
use crate::facts::packages::installed::{Installed, KEY_PACKAGES};
use crate::facts::runtime::Runtime;
use crate::facts::system::os;
use crate::facts::system::os::Distribution;
use crate::model::Fact;

const REPOSITORIES: &str = "repositories";
const ABSENT: &str = "absent";

pub struct Trait {
    pub name: &'static str,
    pub value: Fact<String>,
}

pub fn read(readings: &Readings) -> Vec<Trait> {
    let system = Distribution::read(readings).map(|system| format!("{} {}", system.name, system.version));
    let addresses = crate::facts::packages::enabled_addresses(readings).map(|mut addresses| {
        addresses.iter_mut().for_each(|address| address.truncate(address.trim_end_matches('/').len()));
        addresses.sort();
        addresses.dedup();
        addresses.join(", ")
    });
    let mut traits = vec![
        Trait { name: "the system", value: system },
        Trait { name: "the kernel", value: os::kernel_release(readings).map(String::from) },
        Trait { name: "the architecture", value: os::architecture(readings).map(String::from) },
        Trait { name: "the runtime", value: runtime(readings) },
        Trait { name: REPOSITORIES, value: addresses },
    ];
    let installed = Installed::read(readings);
    traits.extend(KEY_PACKAGES.iter().map(|&name| {
        let version = installed.as_ref().map(|installed| installed.version(name).unwrap_or(ABSENT).to_owned());
        Trait { name, value: version.map_err(Clone::clone) }
    }));
    traits
}

/// Asked of the programs, because installers also unpack them from archives.
fn runtime(readings: &Readings) -> Fact<String> {
    let describe = |runtime: &Runtime| {
        format!("{} {}", runtime.kind.name(), runtime.version().ok().flatten().unwrap_or("of unknown version"))
    };
    let found: Vec<String> = Runtime::installed(readings)?.iter().map(describe).collect();
    Ok(if found.is_empty() { ABSENT.to_owned() } else { found.join(" with ") })
}

/// How this node's value differs from the usual one.
pub fn contrast(name: &str, own: &str, usual: &str) -> String {
    if name != REPOSITORIES {
        let kind = if KEY_PACKAGES.contains(&name) { "package " } else { "" };
        return format!("{kind}{name} is {own}, not {usual}");
    }
    let only_in = |verb: &str, these: &str, those: &str| {
        let only: Vec<&str> =
            these.split(", ").filter(|url| !url.is_empty() && !those.split(", ").any(|other| other == *url)).collect();
        (!only.is_empty()).then(|| format!("{verb} the {}", repo::repositories_named(only.into_iter())))
    };
    let differences: Vec<String> =
        [only_in("adds", own, usual), only_in("lacks", usual, own)].into_iter().flatten().collect();
    format!("it {}", differences.join(" and "))
}
