//! Parts of paths and URLs, taken as text: they are a node's, and may be masked or malformed.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `host:port` of an address that may have a scheme, a login and a path.
pub fn authority_of(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    rest.split('/').next().and_then(|authority| authority.rsplit('@').next()).unwrap_or_default()
}

/// As `authority_of`. A proxy's address has no path, so a `/` before its last `@` is part of the password.
pub fn proxy_authority(address: &str) -> &str {
    authority_of(address.rsplit('@').next().unwrap_or_default())
}

/// `host` of `host:port` or `[host]:port`.
pub fn without_port(authority: &str) -> &str {
    let host = authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(authority, |(host, _)| host);
    host.trim_matches(['[', ']'])
}

/// `/a/b` of `http://host/a/b?c`.
pub fn path_of(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest[rest.find('/').unwrap_or(rest.len())..].split(['?', '#']).next().unwrap_or_default()
}

/// `path` from `folder`, without `.` and `..`.
pub fn resolve(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
