//! What `ask.py` met on the ways to a registry.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::name::{Image, Registry};
use super::route::{Endpoint, Login, Route};
use crate::facts::Readings;
use crate::facts::dial::{self, Fault};
use crate::facts::http::Certificate;
use crate::model::{Fact, Message, Missing, msg};
use crate::plan::{Plan, Settings};

pub(super) const OWN: &str = "registry";
pub(super) const LIST: &str = "registry-images";
/// For a pause image of another registry than the configured one, which is only asked when the node lacks the image.
pub(super) const OF_PAUSE: &str = "sandbox-registry";
/// As `OWN` and `LIST`, for all the registries that the installer pulls from.
pub(super) const OF_SOURCES: &str = "registries";
pub(super) const LISTS_OF_SOURCES: &str = "registries-images";

#[derive(Deserialize)]
struct Reply {
    now: i64,
    /// In the order of the route's endpoints, as far as they were needed.
    #[serde(rename = "visits")]
    attempts: Vec<Attempt>,
    /// In the order of the question. Older snapshots have the pause image last among them.
    images: Vec<ImageState>,
    pause: Option<ImageState>,
    /// For some of the images that were not found, by their position.
    #[serde(default)]
    nearby: BTreeMap<usize, Nearby>,
    /// The registry, in a reply about several.
    #[serde(default)]
    host: String,
}

#[derive(Deserialize)]
struct Replies {
    several: Vec<Reply>,
}

/// What a registry holds in place of an image.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Nearby {
    /// The nearest that the same repository has.
    pub tags: Vec<String>,
    /// Other repositories that have the same name and tag.
    pub repositories: Vec<String>,
}

/// What a registry said about one image.
pub struct Answer {
    pub state: ImageState,
    pub nearby: Nearby,
}

impl Reply {
    fn works(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.fault.is_none())
    }

    /// A connection that broke says nothing about the other nodes. A registry too slow for the list would be so for all.
    fn holds_for_group(&self) -> bool {
        self.works() && !self.images.iter().any(|state| matches!(state, ImageState::Unknown(_)))
    }

    fn about(host: &str, key: &str, readings: &Readings) -> Fact<Self> {
        let reply = dial::answer::<Replies>(readings, key)?.several.into_iter().find(|reply| reply.host == host);
        reply.ok_or_else(|| Missing::new(msg!("the node's reply lacks {host}", host)))
    }

    fn answers(mut self, count: usize) -> Fact<Vec<Answer>> {
        if let Some(fault) = self.attempts.first().and_then(|first| first.fault.as_ref()).filter(|_| !self.works()) {
            return Err(Missing::new(msg!("cannot ask for the images: {why}", why = fault.of(msg!("the registry")))));
        } else if self.images.len() < count {
            return Err(Missing::new(msg!("the node's reply lacks some of the images")));
        }
        let answer = |(index, state)| Answer { state, nearby: self.nearby.remove(&index).unwrap_or_default() };
        Ok(self.images.into_iter().take(count).enumerate().map(answer).collect())
    }
}

/// The ways to a registry, and what this node met on them.
pub struct Contact {
    pub route: Route,
    reply: Reply,
}

impl Contact {
    pub fn with_registry(registry: &Registry, settings: &Settings, readings: &Readings) -> Fact<Self> {
        Self::read(Route::to_registry(registry, settings, readings)?, dial::answer(readings, OWN)?)
    }

    /// For a pause image that names another registry than the configured one.
    pub fn with_source_of(pause: &Image, settings: &Settings, readings: &Readings) -> Fact<Self> {
        Self::read(Route::to(pause.host(), settings, readings)?, dial::answer(readings, OF_PAUSE)?)
    }

    /// With one of the registries that the installer pulls from.
    pub fn by(route: Route, readings: &Readings) -> Fact<Self> {
        let reply = Reply::about(&route.host, OF_SOURCES, readings)?;
        Self::read(route, reply)
    }

    fn read(route: Route, reply: Reply) -> Fact<Self> {
        if reply.attempts.is_empty() || reply.attempts.len() > route.endpoints.len() {
            return Err(Missing::new(msg!("the node's reply about the registry does not fit the question")));
        }
        Ok(Self { route, reply })
    }

    /// By the node's clock, in seconds since 1970.
    pub fn time(&self) -> i64 {
        self.reply.now
    }

    pub fn attempts(&self) -> impl Iterator<Item = (&Endpoint, &Attempt)> {
        self.route.endpoints.iter().zip(&self.reply.attempts)
    }

    pub fn working(&self) -> Option<(&Endpoint, &Attempt)> {
        self.attempts().find(|(_, attempt)| attempt.fault.is_none())
    }

    /// Whether the installer has yet to start this registry.
    pub fn is_not_started(&self) -> bool {
        self.route.is_deployed && self.is_silent()
    }

    /// Whether nothing answered on any way.
    pub fn is_silent(&self) -> bool {
        self.reply.attempts.iter().all(|attempt| attempt.fault.as_ref().is_some_and(Fault::is_silence))
    }

    pub fn pause_state(&self) -> Option<&ImageState> {
        self.reply.pause.as_ref().or(self.reply.images.last())
    }
}

/// For each of the `count` listed images, from the readings of the node that asked for its group.
pub fn listed_answers(readings: &Readings, count: usize) -> Fact<Vec<Answer>> {
    // In older snapshots each node asked for the list on its own way. Now that reply holds no image.
    let own = || dial::answer(readings, OWN).ok().filter(|own: &Reply| !own.images.is_empty());
    dial::answer(readings, LIST).or_else(|missing| own().ok_or(missing))?.answers(count)
}

/// As `listed_answers`, for the images that the installer pulls from this host.
pub fn answers_from(host: &str, readings: &Readings, count: usize) -> Fact<Vec<Answer>> {
    Reply::about(host, LISTS_OF_SOURCES, readings)?.answers(count)
}

/// Whether one of this node's ways to a source works.
pub(super) fn works(host: &str, readings: &Readings) -> bool {
    Reply::about(host, OF_SOURCES, readings).is_ok_and(|reply| reply.works())
}

pub(super) fn list_is_answered(readings: &Readings) -> bool {
    dial::answer(readings, LIST).is_ok_and(|reply: Reply| reply.holds_for_group())
        || dial::answer(readings, LISTS_OF_SOURCES)
            .is_ok_and(|all: Replies| all.several.iter().all(Reply::holds_for_group))
}

/// As `ways_that_work`, for all the registries that the installer pulls from.
pub(super) fn ways_to_sources(readings: &Readings) -> Option<Vec<Option<String>>> {
    let replies = dial::answer::<Replies>(readings, OF_SOURCES).ok()?.several;
    Some(replies.into_iter().flat_map(|reply| reply.attempts).map(|attempt| attempt.fingerprint).collect())
}

/// For each of the node's own ways, what sets it apart if it works. `None` when none does.
pub(super) fn ways_that_work(readings: &Readings) -> Option<Vec<Option<String>>> {
    let reply = dial::answer(readings, OWN).ok().filter(Reply::works)?;
    Some(reply.attempts.into_iter().map(|attempt| attempt.fingerprint).collect())
}

/// How it went at one endpoint.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Attempt {
    pub fault: Option<Fault>,
    /// With a fault: the last server that was dialled, which may be the registry's token service.
    pub url: Option<String>,
    /// With a fault: that server's certificate, as DER in hexadecimal.
    certificate: Option<String>,
    pub proxy: Option<String>,
    pub scheme: String,
    pub verified: bool,
    /// What the endpoint's certificate folders hold.
    pub files: Vec<String>,
    /// `basic` or `bearer`
    pub challenge: Option<String>,
    /// The origin of a login for this registry.
    login: Option<String>,
    pub login_is_readable: bool,
    /// Without a fault: equal on nodes that reached the same addresses with the same login and client certificate.
    fingerprint: Option<String>,
}

impl Attempt {
    pub fn certificate(&self) -> Option<Certificate> {
        Certificate::from_hex(self.certificate.as_deref()?)
    }

    /// Where a login for this registry was found, as a noun phrase.
    pub fn login_origin(&self, plan: &Plan) -> Option<Message> {
        Some(Login::describe_origin(self.login.as_deref()?, plan))
    }
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum ImageState {
    Held,
    Missing,
    /// Registries give the same answer for a private repository and for none.
    Denied,
    /// Its index or manifest names a part that is not there.
    Incomplete,
    /// Its manifest is there, and a layer is not.
    Hollow,
    /// With the status, and the registry's reason.
    Refused(String),
    /// It takes the login in this file, which the runtime does not read by itself.
    NeedsLoginIn(String),
    OnlyFor(String),
    /// Only this mirror has it, which the runtime does not read the settings for.
    OnIgnoredMirror(String),
    /// The time ran out first.
    NotAsked,
    Unknown(Message),
}

impl ImageState {
    /// Why there is no answer, if there is none.
    pub fn doubt(&self) -> Option<Message> {
        match self {
            Self::NotAsked => Some(msg!("the time ran out")),
            Self::Unknown(why) => Some(why.clone()),
            _ => None,
        }
    }
}

impl From<String> for ImageState {
    fn from(text: String) -> Self {
        match text.split_once(' ').unwrap_or((&text, "")) {
            ("ok", "") => Self::Held,
            ("missing", _) => Self::Missing,
            ("denied", _) => Self::Denied,
            ("incomplete", _) => Self::Incomplete,
            ("hollow", _) => Self::Hollow,
            ("refused", why) => Self::Refused(why.to_owned()),
            ("borrowed", file) => Self::NeedsLoginIn(file.to_owned()),
            ("platforms", list) => Self::OnlyFor(list.to_owned()),
            ("ignored", mirror) => Self::OnIgnoredMirror(mirror.to_owned()),
            ("", _) => Self::NotAsked,
            (_, "it is no image") => Self::Unknown(msg!("it is no image")),
            (_, "its manifest is malformed") => Self::Unknown(msg!("its manifest is malformed")),
            (_, why) => Self::Unknown(match why.split_once(" at ") {
                Some((fault, url)) => msg!("{fault} at {url}", fault, url),
                None => Message::verbatim(why),
            }),
        }
    }
}
