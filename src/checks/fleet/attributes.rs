//! What nodes are compared in.

use crate::facts::Readings;
use crate::facts::packages::installed::{Installed, KEY_PACKAGES};
use crate::facts::packages::{enabled_addresses, repositories_named};
use crate::facts::runtime::Runtime;
use crate::facts::system::os::{self, Distribution};
use crate::model::{Fact, Message, msg};

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Attribute {
    System,
    Kernel,
    Architecture,
    Runtime,
    Repositories,
    Package(&'static str),
}

/// A node may have several runtimes and repositories, and lack anything that is installed.
pub type Value = Vec<String>;

pub fn read(readings: &Readings) -> Vec<(Attribute, Fact<Value>)> {
    let system = Distribution::read(readings).map(|system| vec![format!("{} {}", system.name, system.version)]);
    let addresses = enabled_addresses(readings).map(|mut addresses| {
        addresses.iter_mut().for_each(|address| address.truncate(address.trim_end_matches('/').len()));
        addresses.sort();
        addresses.dedup();
        addresses
    });
    let mut all = vec![
        (Attribute::System, system),
        (Attribute::Kernel, os::kernel_release(readings).map(|release| vec![release.to_owned()])),
        (Attribute::Architecture, os::architecture(readings).map(|name| vec![name.to_owned()])),
        (Attribute::Runtime, runtimes(readings)),
        (Attribute::Repositories, addresses),
    ];
    let installed = Installed::read(readings);
    all.extend(KEY_PACKAGES.iter().map(|&name| {
        let version = installed.as_ref().map(|installed| Vec::from_iter(installed.version(name).map(String::from)));
        (Attribute::Package(name), version.map_err(Clone::clone))
    }));
    all
}

/// Asked of the programs, because installers also unpack them from archives.
fn runtimes(readings: &Readings) -> Fact<Value> {
    // A program that does not run is a difference too, and whether it matters is for `docker.daemon` to say.
    let describe = |runtime: &Runtime| {
        let version = if runtime.failure_to_run()?.is_some() { Some("?") } else { runtime.working_version()? };
        Ok(format!("{} {}", runtime.kind.name(), version.unwrap_or_default()))
    };
    Runtime::installed(readings)?.iter().map(describe).collect()
}

impl Attribute {
    pub fn name(self) -> Message {
        match self {
            Self::System => msg!("the system"),
            Self::Kernel => msg!("the kernel"),
            Self::Architecture => msg!("the architecture"),
            Self::Runtime => msg!("the runtime"),
            Self::Repositories => msg!("repositories"),
            Self::Package(name) => Message::verbatim(name),
        }
    }

    /// Equal for nodes that differ in the same way.
    pub fn subject(self, value: &Value) -> String {
        let name = if let Self::Package(name) = self { name } else { self.into() };
        format!("{name}={}", value.join(" "))
    }

    pub fn show(self, value: &Value) -> Message {
        if self == Self::Repositories && !value.is_empty() {
            return Message::join(value, ", ");
        }
        let each = value.iter().map(Message::verbatim);
        each.reduce(|first, second| msg!("{first} with {second}", first, second)).unwrap_or_else(|| msg!("absent"))
    }

    /// How this node's value differs from the usual one.
    pub fn contrast(self, own: &Value, usual: &Value) -> Message {
        let only_in = |these: &Value, those: &Value| {
            let only: Vec<&String> = these.iter().filter(|url| !those.contains(url)).collect();
            (!only.is_empty()).then(|| repositories_named(only))
        };
        let (name, own_shown, usual_shown) = (self.name(), self.show(own), self.show(usual));
        match (self, only_in(own, usual), only_in(usual, own)) {
            (Self::Repositories, Some(added), Some(lacking)) => {
                msg!("it adds the {added} and lacks the {lacking}", added, lacking)
            }
            (Self::Repositories, Some(added), None) => msg!("it adds the {added}", added),
            (Self::Repositories, None, Some(lacking)) => msg!("it lacks the {lacking}", lacking),
            (Self::Package(_), ..) => {
                msg!("package {name} is {own}, not {usual}", name, own = own_shown, usual = usual_shown)
            }
            _ => msg!("{name} is {own}, not {usual}", name, own = own_shown, usual = usual_shown),
        }
    }
}
