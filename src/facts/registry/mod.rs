//! Image registries, as the program that pulls on a node will see them: the way there, and the images that they hold.

mod contact;
pub mod list;
mod loaded;
pub mod name;
pub mod pause;
mod probes;
mod pulls;
mod question;
mod route;
#[cfg(test)]
pub mod samples;

pub use contact::{Answer, Attempt, Contact, ImageState, answers_from, listed_answers};
pub use name::{Image, Registry};
pub use probes::{CONTACT, IMAGES, PAUSE};
pub use pulls::{Malformed, Pulls, Source, is_public_registry};
pub use question::platform;
pub use route::{CONTAINERD_CERTS_D, DOCKER_CERTS_D, Endpoint, Program, ROOT_LOGINS, RefusalReason, Route};
