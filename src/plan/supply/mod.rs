//! What the installer will fetch for each node, from its tree or else from the profile.

mod downloads;
mod item;
mod objection;
mod package;
mod package_rules;
mod package_setup;
mod rules;
pub mod shipped;

pub use downloads::render;
pub use item::{Fetcher, File, Gap, Image, Repository, Supply};
pub use objection::Objection;
pub use package::Package;
pub use package_rules::{Install, PackageRules, ProxyRule, RepositoryRule};
pub use package_setup::{AddedRepository, Edit, PackageFormat, PackageSetup, ProxyEnvironment, ProxyLine};
pub use rules::Rules;
