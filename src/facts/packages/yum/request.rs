//! A request as yum or dnf would make it, under a repository's own proxy, TLS and login settings.

use super::repository::Repository;
use crate::facts::http::{Credentials, IpVersion, Proxy, Request, Trust, Wanted};
use crate::facts::packages::manager::Manager;

pub fn request(repository: &Repository, manager: Manager, purpose: &str, url: &str, wanted: Wanted) -> Request {
    let agent = if manager == Manager::Yum { "urlgrabber yum" } else { "libdnf" };
    let certificate = repository.option("sslclientcert");
    let client = certificate.map(|file| [file, repository.option("sslclientkey").unwrap_or(file)].map(String::from));
    Request {
        owner: repository.owner.clone(),
        purpose: purpose.to_owned(),
        url: url.to_owned(),
        wanted,
        proxy: proxy(repository, manager, url),
        trust: Trust { clients: Vec::from_iter(client), ..trust(repository, "") },
        credentials: credentials(repository, ""),
        user_agent: repository.option("user_agent").unwrap_or(agent).to_owned(),
        timeout_s: repository.timeout_s(),
        tries_made: 0,
        ip_version: match repository.option("ip_resolve").map(str::to_lowercase).as_deref() {
            Some("4" | "ipv4") => Some(IpVersion::V4),
            Some("6" | "ipv6") => Some(IpVersion::V6),
            _ => None,
        },
    }
}

fn proxy(repository: &Repository, manager: Manager, target: &str) -> Proxy {
    let option = repository.option("proxy");
    let url = option.filter(|url| !["_none_", "libproxy"].contains(url)).map(String::from);
    // For dnf `_none_` only undoes [main]; the environment's proxy still holds.
    let exempt = if option == Some("_none_") && manager == Manager::Yum { "*" } else { "" };
    let (credentials, trust) = (credentials(repository, "proxy_"), trust(repository, "proxy_"));
    let configured = Proxy { http: url.clone(), https: url, exempt: exempt.to_owned(), credentials, trust };
    let Some(environment) = repository.environment.clone().filter(|_| exempt.is_empty()) else { return configured };
    let (http, https) = (configured.http.or(environment.http), configured.https.or(environment.https));
    let is_direct = if target.starts_with("https:") { https.is_none() } else { http.is_none() };
    // An empty list would let curl take the one of the node's environment.
    let exempt = if is_direct { "*".into() } else { environment.exempt.unwrap_or_else(|| ",".into()) };
    Proxy { http, https, exempt, ..configured }
}

fn credentials(repository: &Repository, prefix: &str) -> Option<Credentials> {
    let option = |name| repository.option(&format!("{prefix}{name}"));
    Some(Credentials::new(option("username")?, option("password").unwrap_or_default()))
}

fn trust(repository: &Repository, prefix: &str) -> Trust {
    Trust {
        verifies: repository.flag(&format!("{prefix}sslverify")) != Some(false),
        authorities: Vec::from_iter(repository.option(&format!("{prefix}sslcacert")).map(String::from)),
        ..Trust::default()
    }
}
