//! What several topics need: facts that bring their own probes, and ways of grading a finding.

pub mod backing;
pub mod dial;
pub mod findings;
pub mod firewall;
pub mod haproxy;
pub mod intent;
pub mod place;
pub mod placeholder;
pub mod preflight;
pub mod ranges;
pub mod resolver;
pub mod runtime;
