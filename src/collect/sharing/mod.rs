//! Keeps the fleet from stampeding a server, as each probe's `Scope` asks: nodes take turns at it, and what like nodes
//! would all be told is asked by one of them.

mod groups;
mod throttle;

pub use groups::Groups;
pub use throttle::Throttle;
