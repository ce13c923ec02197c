//! What `ask.py` is asked.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::name::Lookup;
use super::route::{Endpoint, RefusalReason, Route};
use crate::facts::system::os;
use crate::facts::{Call, Readings, http};
use crate::model::Fact;
use crate::util::random::random_hex;

pub const PROGRAM: &str =
    http::program!(concat!(include_str!("registry.py"), include_str!("nearby.py"), include_str!("ask.py")));

/// It is never saved, so a fingerprint in the saved facts is no help in guessing a password.
static SALT: LazyLock<String> = LazyLock::new(random_hex::<16>);

pub struct Question<'a> {
    pub route: &'a Route,
    pub images: &'a [Lookup],
    pub pause: Option<Lookup>,
    /// Where another node may ask for the listed images in this one's place. This one then tries every server from
    /// which they may come, and asks for this image only of a server that does not answer for `/v2/` itself.
    pub first_listed: Option<&'a Lookup>,
}

impl<'a> Question<'a> {
    /// Only whether the registry answers.
    pub fn by(route: &'a Route) -> Self {
        Self { route, images: &[], pause: None, first_listed: None }
    }

    /// `None` until the node's architecture is known.
    pub fn call(&self, key: &str, readings: &Readings) -> Option<Call> {
        Some(Call::python(self.seconds() + 10, key, PROGRAM, &self.request(readings)?))
    }

    /// Puts each question at the same time, so that dead registries cost one wait. `None` when there is none.
    pub fn call_all(questions: &[Self], key: &str, readings: &Readings) -> Option<Call> {
        let seconds = questions.iter().map(Self::seconds).max()?;
        let requests: Option<Vec<Value>> = questions.iter().map(|question| question.request(readings)).collect();
        Some(Call::python(seconds + 10, key, PROGRAM, &json!({"several": requests?})))
    }

    fn seconds(&self) -> u32 {
        (30 + self.images.len() / 4).min(300) as u32
    }

    fn request(&self, readings: &Readings) -> Option<Value> {
        let is_ignored = |way: &Endpoint| matches!(way.refusal, Some(RefusalReason::NoConfigPath { .. }));
        Some(json!({
            "host": self.route.host,
            "seconds": self.seconds(),
            "platform": platform(readings).ok()?,
            "ignored_from": self.route.endpoints.iter().position(is_ignored),
            "login_files": self.route.login_files(),
            "runtime": self.route.runtime.service(),
            "kubeadm_pulls": self.route.client.is_none(),
            "endpoints": self.route.endpoints,
            "proxy": self.route.proxy,
            "store": self.route.store,
            "common_name_counts": self.route.common_name_counts,
            "images": self.images,
            "pause": self.pause,
            "first_listed": self.first_listed,
            "salt": *SALT,
        }))
    }
}

/// As image indexes name it.
pub fn platform(readings: &Readings) -> Fact<String> {
    Ok(format!("linux/{}", os::architecture_names(readings)?.go))
}
