//! What the API server that will be installed tells a client without a login, such as a balancer's health check.

use super::{Settings, setting};

/// RBAC lets anyone GET these, and nothing below them.
const HEALTH_PATHS: [&str; 5] = ["/healthz", "/livez", "/readyz", "/version", "/version/"];

pub struct ApiServer {
    /// The paths at which a GET gets 200.
    pub open_paths: Vec<String>,
    /// The status of every other request.
    pub refusal: u16,
}

impl ApiServer {
    /// In doubt the more lenient one, which raises no false alarm.
    pub fn planned(settings: &Settings) -> Self {
        Self::new(settings, settings.get(setting::API_ADMITS_ANONYMOUS) != Ok(Some(false)))
    }

    pub fn new(settings: &Settings, admits_anonymous: bool) -> Self {
        let mut open_paths = settings.get(setting::API_OPEN_PATHS).ok().flatten().unwrap_or_default();
        open_paths.extend(HEALTH_PATHS.into_iter().filter(|_| admits_anonymous).map(String::from));
        Self { open_paths, refusal: if admits_anonymous { 403 } else { 401 } }
    }
}
