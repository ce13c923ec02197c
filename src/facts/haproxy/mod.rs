//! HAProxy on a node: its process, and the configuration that its `-f` names.

mod config;
mod instance;
mod probe;

pub use config::{Config, Proxy, Server};
pub use instance::{
    Validation, config, config_paths, ensure_config_was_read, instance_for, instances, is_installed, is_withheld,
    resolved, validation,
};
pub use probe::PROBE;
