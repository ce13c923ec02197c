//! The question to `checks/node/registry.py`, and its answer.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::route::Route;
use crate::facts::dial::{self, Fault};
use crate::facts::system::os;
use crate::facts::{Call, Readings};
use crate::model::Fact;

pub const PROGRAM: &str =
    dial::program!(include_str!("../../facts/http/http_client.py"), include_str!("../../../checks/node/registry.py"),);

/// The names under which an image may be kept, the likeliest first.
#[derive(Debug, Serialize)]
pub struct Lookup {
    pub repositories: Vec<String>,
    pub reference: String,
}

impl Lookup {
    pub fn name_in(&self, host: &str) -> String {
        let separator = if self.reference.contains(':') { '@' } else { ':' };
        format!("{host}/{}{separator}{}", self.repositories.first().map_or("", String::as_str), self.reference)
    }
}

/// `None` until the node's architecture is known.
pub fn call(key: &str, route: &Route, images: &[Lookup], readings: &Readings) -> Option<Call> {
    let seconds = (30 + images.len() / 4).min(300) as u32;
    let request = json!({
        "seconds": seconds,
        "platform": platform(readings).ok()?,
        "endpoints": route.endpoints,
        "proxy": route.proxy,
        "store": route.store,
        "common_name_counts": route.common_name_counts,
        "images": images,
    });
    Some(Call::python(seconds + 10, key, PROGRAM, &request))
}

/// As image indexes name it.
pub fn platform(readings: &Readings) -> Fact<String> {
    let architecture = match os::architecture(readings)? {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "loongarch64" => "loong64",
        "armv7l" => "arm",
        same => same,
    };
    Ok(format!("linux/{architecture}"))
}

#[derive(Debug, Deserialize)]
pub struct Survey {
    /// By the node's clock, in seconds since 1970.
    pub now: i64,
    /// In the order of the route's endpoints, as far as they were needed.
    pub visits: Vec<Visit>,
    /// In the order of the lookups.
    pub images: Vec<State>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Visit {
    pub fault: Option<Fault>,
    /// With a fault: the last server that was dialled, which may be the registry's token service.
    pub url: Option<String>,
    /// With a fault: that server's certificate, as DER in hexadecimal.
    pub certificate: Option<String>,
    pub proxy: Option<String>,
    pub scheme: String,
    pub verified: bool,
    /// What the endpoint's certificate folders hold.
    pub files: Vec<String>,
    /// `basic` or `bearer`
    pub challenge: Option<String>,
    /// Where a login for this registry was found.
    pub login: Option<String>,
    pub login_is_readable: bool,
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum State {
    Held,
    Missing,
    /// Registries give the same answer for a private repository and for none.
    Denied,
    /// Its index or manifest names a part that is not there.
    Incomplete,
    OnlyFor(String),
    Unknown(String),
}

impl From<String> for State {
    fn from(text: String) -> Self {
        match text.split_once(' ').unwrap_or((&text, "")) {
            ("ok", "") => Self::Held,
            ("missing", _) => Self::Missing,
            ("denied", _) => Self::Denied,
            ("incomplete", _) => Self::Incomplete,
            ("platforms", list) => Self::OnlyFor(list.to_owned()),
            ("", _) => Self::Unknown("the time ran out".into()),
            (_, why) => Self::Unknown(why.to_owned()),
        }
    }
}
