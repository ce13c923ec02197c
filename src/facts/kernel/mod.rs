//! What the running kernel offers: modules and build options, cgroup controllers, limits and network parameters.

pub mod cgroups;
pub mod limits;
pub mod modules;
pub mod reload;
pub mod sysctl;
