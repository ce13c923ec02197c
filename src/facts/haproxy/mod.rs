//! HAProxy on a node: its process, and the configuration that its `-f` names.

mod config;
pub mod confinement;
pub mod health;
mod instance;
mod probe;
mod words;

pub use config::{Config, Proxy, Server};
pub use instance::{
    Validation, config, config_paths, ensure_config_was_read, instance_for, instances, is_installed, is_withheld,
    is_withheld_for_port, paths_at_start, resolved, validation, version,
};
pub use probe::PROBE;
pub use words::excerpt;
