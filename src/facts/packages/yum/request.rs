//! A request as yum or dnf would make it, under a repository's own proxy, TLS and login settings.

use super::repository::Repository;
use crate::facts::http::{Credentials, IpVersion, Proxy, Request, Trust, Wanted};
use crate::facts::packages::manager::Manager;

pub fn request(repository: &Repository, manager: Manager, purpose: &str, url: &str, wanted: Wanted) -> Request {
    let agent = if manager == Manager::Yum { "urlgrabber yum" } else { "libdnf" };
    let certificate = repository.option("sslclientcert");
    let client = certificate.map(|file| [file, repository.option("sslclientkey").unwrap_or(file)].map(String::from));
    Request {
        owner: repository.id.clone(),
        purpose: purpose.to_owned(),
        url: url.to_owned(),
        wanted,
        proxy: proxy(repository, manager),
        trust: Trust { clients: Vec::from_iter(client), ..trust(repository, "") },
        credentials: credentials(repository, ""),
        user_agent: repository.option("user_agent").unwrap_or(agent).to_owned(),
        ip_version: match repository.option("ip_resolve").map(str::to_lowercase).as_deref() {
            Some("4" | "ipv4") => Some(IpVersion::V4),
            Some("6" | "ipv6") => Some(IpVersion::V6),
            _ => None,
        },
    }
}

fn proxy(repository: &Repository, manager: Manager) -> Proxy {
    let option = repository.option("proxy");
    let url = option.filter(|url| !["_none_", "libproxy"].contains(url)).map(String::from);
    // For dnf `_none_` only undoes [main]; the environment's proxy still holds.
    let exempt = if option == Some("_none_") && manager == Manager::Yum { "*" } else { "" };
    let (credentials, trust) = (credentials(repository, "proxy_"), trust(repository, "proxy_"));
    Proxy { http: url.clone(), https: url, exempt: exempt.to_owned(), credentials, trust }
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
