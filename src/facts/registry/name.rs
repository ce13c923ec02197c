//! The names of registries and images.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use regex::regex;
use serde::Serialize;
use url::Url;

use crate::facts::http::Credentials;
use crate::model::{Message, msg};
use crate::util::{credentials, secret};

pub const DOCKER_HUB: &str = "docker.io";

#[derive(Clone)]
pub struct Registry {
    /// With its port, exactly as written: runtimes look their settings up by this text.
    pub host: String,
    /// The folder or project in which the images are, or empty.
    pub prefix: String,
    pub says_http: bool,
    pub login: Option<Credentials>,
}

impl FromStr for Registry {
    type Err = Message;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("https", text));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, host) = authority.rsplit_once('@').map_or((None, authority), |(login, host)| (Some(login), host));
        login.into_iter().for_each(secret::remember);
        let prefix = path.trim_matches('/');
        let prefix = if prefix == "v2" { "" } else { prefix };
        if !matches!(scheme, "http" | "https") || !is_host(host) || !(prefix.is_empty() || is_repository(prefix)) {
            return Err(msg!("write it as [scheme://]host[:port][/folder]"));
        }
        let login = login.map(|login| Credentials(percent_decode_str(login).decode_utf8_lossy().into_owned()));
        Ok(Self { host: host.to_owned(), prefix: prefix.to_owned(), says_http: scheme == "http", login })
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.host, if self.prefix.is_empty() { "" } else { "/" }, self.prefix)
    }
}

impl Registry {
    /// Where this registry would keep an image. Offline bundles drop another registry's name, or make it a folder.
    pub fn lookup(&self, image: &Image, is_hub_mirror: bool) -> Lookup {
        let Image { named_host, path, reference, .. } = image;
        let below = |path: &str| format!("{}/{path}", self.prefix).trim_start_matches('/').to_owned();
        let mut repositories = match named_host.as_deref() {
            Some(host) if host == self.host => vec![path.clone()],
            None if is_hub_mirror => vec![below(path), below(&image.repository())],
            None => vec![below(path)],
            Some(host) => {
                let repository = image.repository();
                let mut names = vec![below(&repository), below(path), below(&format!("{host}/{repository}"))];
                // Below a repository of one's own, kubeadm asks for this one without its folder.
                names.extend((repository == "coredns/coredns" && host != DOCKER_HUB).then(|| below("coredns")));
                names
            }
        };
        repositories.dedup();
        repositories.retain(|repository| !repository.contains(':'));
        Lookup { repositories, reference: reference.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// As it was written.
    pub name: String,
    pub named_host: Option<String>,
    pub path: String,
    /// The digest, else the tag, else `latest`.
    pub reference: String,
}

impl FromStr for Image {
    type Err = Message;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let invalid = || {
            msg!(
                "{name} is no image name; write it as name:tag",
                name = format!("{:?}", credentials::masked_image(name).chars().take(200).collect::<String>())
            )
        };
        let form = regex!(r"^([^@]+?)(?::([A-Za-z0-9_][A-Za-z0-9_.-]*))?(?:@([a-z0-9]+:[0-9a-f]{32,}))?$");
        let parts = form.captures(name).ok_or_else(invalid)?;
        let (host, path) = match parts[1].split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (Some(host), path),
            _ => (None, &parts[1]),
        };
        if !is_repository(path) || !host.is_none_or(is_host) {
            return Err(invalid());
        }
        let reference = parts.get(3).or(parts.get(2)).map_or("latest", |part| part.as_str());
        Ok(Self {
            name: name.into(),
            named_host: host.map(String::from),
            path: path.into(),
            reference: reference.into(),
        })
    }
}

impl Image {
    pub fn host(&self) -> &str {
        self.named_host.as_deref().unwrap_or(DOCKER_HUB)
    }

    /// The path in its own registry.
    pub fn repository(&self) -> String {
        let is_official = self.host() == DOCKER_HUB && !self.path.contains('/');
        format!("{}{}", if is_official { "library/" } else { "" }, self.path)
    }

    /// In its own registry.
    pub fn lookup(&self) -> Lookup {
        Lookup { repositories: vec![self.repository()], reference: self.reference.clone() }
    }

    /// As containerd stores it.
    pub fn full_name(&self) -> String {
        self.lookup().name_in(self.host())
    }
}

/// The names under which an image may be kept, the likeliest first.
#[derive(Debug, Serialize)]
pub struct Lookup {
    repositories: Vec<String>,
    reference: String,
}

impl Lookup {
    /// Without the name that keeps the image's own registry as a folder.
    pub(super) fn without_folder(mut self, registry: &Registry, image: &Image) -> Self {
        let kept = format!("{}/{}/{}", registry.prefix, image.host(), image.repository());
        self.repositories.retain(|repository| repository != kept.trim_start_matches('/'));
        self
    }

    pub fn name_in(&self, host: &str) -> String {
        let separator = if self.reference.contains(':') { '@' } else { ':' };
        format!("{host}/{}{separator}{}", self.repositories.first().map_or("", String::as_str), self.reference)
    }
}

fn is_repository(path: &str) -> bool {
    let is_inner = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-".contains(c);
    path.split('/').all(|part| part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(is_inner))
}

pub fn is_host(host: &str) -> bool {
    host.chars().all(|c| c.is_ascii_alphanumeric() || "._-:[]".contains(c))
        && Url::parse(&format!("http://{host}/")).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_malformed_name_is_quoted_without_its_login() {
        let said = "bob:hunter2@hub/a:1".parse::<Image>().unwrap_err().english();
        assert!(said.contains("***@hub/a:1") && !said.contains("hunter2"), "{said}");
    }

    #[test]
    fn an_image_is_looked_for_where_bundles_put_it() {
        let registry: Registry = "https://me:a%40b@hub.site:5000/k8s/".parse().unwrap();
        assert_eq!(registry.login.as_ref().unwrap().0, "me:a@b");
        let digest = format!("sha256:{}", "0".repeat(64));
        for (name, repositories, reference) in [
            ("pause:3.9", "k8s/pause", "3.9"),
            ("calico/node", "k8s/calico/node", "latest"),
            ("hub.site:5000/other/app:1", "other/app", "1"),
            ("registry.k8s.io/pause:3.9", "k8s/pause k8s/registry.k8s.io/pause", "3.9"),
            ("docker.io/nginx:1", "k8s/library/nginx k8s/nginx k8s/docker.io/library/nginx", "1"),
            ("old:5000/app", "k8s/app", "latest"),
            (&format!("app:1@{digest}"), "k8s/app", &digest),
        ] {
            let lookup = registry.lookup(&name.parse().unwrap(), false);
            assert_eq!((&*lookup.repositories.join(" "), &*lookup.reference), (repositories, reference));
        }
    }

    #[test]
    fn what_a_runtime_would_refuse_is_no_name() {
        for name in ["", "Pause:3.9", "a//b", "a/../b", "a:", "a b", "a@sha256:xyz", "$(id)", "https://hub/a:1"] {
            assert!(name.parse::<Image>().is_err(), "{name}");
        }
        for name in ["", "ftp://hub", "hub:port", "hub:99999", "hub/A", "hub 1"] {
            assert!(name.parse::<Registry>().is_err(), "{name}");
        }
    }
}
