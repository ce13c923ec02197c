//! What the running kernel offers: modules and build options, cgroup controllers and network parameters.

pub mod cgroups;
pub mod modules;
pub mod reload;
pub mod sysctl;
