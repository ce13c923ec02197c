//! Takes the user, the password and the values of the query out of the addresses in a text.

use std::borrow::Cow;

use regex::regex;

pub const MASK: &str = "***";

/// For what people read and paste: `http://host/path?name=`.
pub fn removed(text: &str) -> Cow<'_, str> {
    replaced(text, "")
}

/// For what is judged: `http://***@host/path?name=` still tells that there was a login.
pub fn masked(text: &str) -> Cow<'_, str> {
    replaced(text, "***@")
}

/// As `masked`, for a proxy's address. Go and curl take one without a scheme.
pub fn masked_proxy(address: &str) -> Cow<'_, str> {
    let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
    rest.rfind('@').map_or(address.into(), |at| format!("{scheme}{MASK}{}", &rest[at..]).into())
}

/// As `masked`, for an image's name or repository, which has no scheme and may have a digest. With the mask it is still
/// no name that a runtime takes.
pub fn masked_image(name: &str) -> String {
    let digest = regex!(r"@(sha\d+:|[a-z0-9]+:[0-9a-f]{32})").find(name).map_or(name.len(), |found| found.start());
    masked(&format!("{}{}", masked_proxy(&name[..digest]), &name[digest..])).into_owned()
}

/// As `masked`, for a variable's value, which may be an address without a scheme: `user:password@host`.
pub fn masked_value(text: &str) -> String {
    if regex!(r"^[^\s/:@]+:[^\s/]\S*@").is_match(text) { masked_image(text) } else { masked(text).into_owned() }
}

fn replaced<'a>(text: &'a str, login: &str) -> Cow<'a, str> {
    if !text.contains("://") || !text.contains(['@', '?']) {
        return text.into();
    }
    let schemes: Vec<_> = regex!(r"[A-Za-z][A-Za-z0-9+.-]*://").find_iter(text).collect();
    let mut clean = text[..schemes.first().map_or(text.len(), |first| first.start())].to_owned();
    for (position, scheme) in schemes.iter().enumerate() {
        let rest = &text[scheme.end()..schemes.get(position + 1).map_or(text.len(), |next| next.start())];
        // A quote ends the address only where JSON or a sentence goes on, since a password may have one.
        let end = regex!(r#"\s|\x00|\\n|\\?"([,:;.)\]}\s]|$)|</"#).find(rest).map_or(rest.len(), |end| end.start());
        let (address, after) = rest.split_at(rest[..end].trim_end_matches(['\'', ')', ']', ':', ',', ';', '.']).len());
        let at = end_of_login(address);
        let (place, query) = split_query(&address[at.map_or(0, |at| at + 1)..]);
        clean.extend([scheme.as_str(), at.map_or("", |_| login), place, &query, after]);
    }
    if clean == text { text.into() } else { clean.into() }
}

/// People leave a `/` or a `?` in a password unescaped, and paths have an `@` too, as in `hub:5000/app@sha256:`.
fn end_of_login(address: &str) -> Option<usize> {
    let authority = &address[..address.find(['/', '?']).unwrap_or(address.len())];
    let is_host_and_port = regex!(r"^(.*@)?(\[.*\]|[^:]*)(:(\d*|\$\S*))?$").is_match(authority);
    let server = regex!(r"^(([\w.-]+:\d+|\d+(\.\d+){3})(/|$)|[\w.-]+\.[a-z]{2,}/)");
    let names_server = |rest: &str| server.is_match(rest) && !regex!(r"^sha\d+:").is_match(rest);
    let is_beyond = |at: &usize| authority.contains(':') && (!is_host_and_port || names_server(&address[at + 1..]));
    address.rfind('@').filter(is_beyond).or_else(|| authority.rfind('@'))
}

fn split_query(address: &str) -> (&str, String) {
    let Some((place, query)) = address.split_once('?') else { return (address, String::new()) };
    let names = query.split('&').filter_map(|pair| regex!(r"^[\w.;-]{1,32}=").find(pair));
    (place, format!("?{}", names.map(|name| name.as_str()).collect::<Vec<_>>().join("&")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_and_query_values_go() {
        for (text, expected) in [
            ("at http://a:b@c@proxy/x.", "at http://proxy/x."),
            ("http://bob:ab/cd@10.0.0.1:81/x/", "http://10.0.0.1:81/x/"),
            ("http://bob:12/cd@mirror.lan/x/", "http://mirror.lan/x/"),
            ("http://bob:12/cd@proxy:3128", "http://proxy:3128"),
            ("http://bob:a?b\"c@mirror", "http://mirror"),
            ("'https://blob/el9/?sv=2022&sig=a%2Fb': 404", "'https://blob/el9/?sv=&sig=': 404"),
            ("http://m/?bare-token", "http://m/?"),
            ("http://a:80/x,http://u:p@b/", "http://a:80/x,http://b/"),
            (r#"{"u":"http://a/?k=v","mail":"a@b"}"#, r#"{"u":"http://a/?k=","mail":"a@b"}"#),
        ] {
            assert_eq!(removed(text), expected);
            assert_eq!(removed(&masked(text)), expected);
        }
        assert_eq!(masked("http://u:p@h/"), "http://***@h/");
        assert_eq!(masked_proxy("me:hun t/er@proxy:3128"), "***@proxy:3128");
    }

    #[test]
    fn an_at_sign_in_a_path_is_no_login() {
        for text in
            ["http://hub:5000/v2/app@sha256:00", "http://nexus:8081/npm/@scope/a@1.2.tgz", "a@b, http://[::1]:80"]
        {
            assert_eq!(removed(text), text);
        }
    }

    #[test]
    fn a_login_without_a_scheme_goes_and_a_digest_stays() {
        for (text, expected) in [
            ("bob:pw@shanghai:5000/k8s", "***@shanghai:5000/k8s"),
            ("bob:pw@hub/pause@sha256:ab", "***@hub/pause@sha256:ab"),
            ("http://bob:pw@hub/k8s", "http://***@hub/k8s"),
            ("pause:3.9@sha256:ab etcd:3@sha256:cd", "pause:3.9@sha256:ab etcd:3@sha256:cd"),
        ] {
            assert_eq!(masked_image(text), expected);
            assert_eq!(masked_value(text), expected);
        }
        assert_eq!(masked_value("bob@example.org"), "bob@example.org");
    }
}
