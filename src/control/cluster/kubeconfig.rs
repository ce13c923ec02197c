//! The current context of a kubeconfig file, ready to connect with.

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use openssl::pkey::PKey;
use openssl::ssl::{SslConnector, SslConnectorBuilder, SslMethod, SslVerifyMode};
use openssl::x509::X509;
use openssl::x509::store::X509StoreBuilder;
use openssl::x509::verify::X509VerifyFlags;
use serde::Deserialize;
use url::Url;

use super::credential_plugin::Plugin;
use crate::input;
use crate::util::humanize::some_of;
use crate::util::secret::{self, Secret};
use crate::util::text::Decoded;

/// A built-in OpenSSL does not know where the distribution keeps its authorities.
const SYSTEM_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"];

#[derive(Clone)]
pub struct Kubeconfig {
    pub(super) server: Url,
    pub(super) tls: SslConnector,
    /// The name that the server's certificate must have, when it is not the one in `server`.
    pub(super) tls_name: Option<String>,
    pub(super) verifies: bool,
    pub(super) certificate: Option<X509>,
    pub(super) authorization: Option<Secret>,
    /// Header lines that name whom to act as.
    pub(super) impersonation: String,
    pub(super) proxy: Option<Url>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "a kubeconfig")]
struct File {
    current_context: Option<String>,
    contexts: Option<Vec<Named<Context>>>,
    clusters: Option<Vec<Named<Cluster>>>,
    users: Option<Vec<Named<User>>>,
}

#[derive(Deserialize)]
struct Named<T> {
    #[serde(default)]
    name: String,
    #[serde(alias = "context", alias = "cluster", alias = "user")]
    body: Option<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    cluster: String,
    user: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Cluster {
    server: String,
    certificate_authority: String,
    certificate_authority_data: String,
    insecure_skip_tls_verify: bool,
    tls_server_name: String,
    proxy_url: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct User {
    client_certificate: String,
    client_certificate_data: String,
    client_key: String,
    client_key_data: String,
    token: String,
    #[serde(rename = "tokenFile")]
    token_file: String,
    username: String,
    password: String,
    #[serde(rename = "as")]
    impersonates: String,
    as_groups: Vec<String>,
    exec: Option<Plugin>,
    auth_provider: Option<serde_json::Value>,
}

impl Kubeconfig {
    /// Contacts nothing; an error here is bad input.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&Decoded::new(&std::fs::read(path)?)?.text, path.parent().unwrap_or(Path::new("")));
        read().map_err(|error| anyhow!("--kubeconfig {}: {error:#}", path.display()))
    }

    /// Relative paths in it start from `folder`.
    fn parse(text: &str, folder: &Path) -> Result<Self> {
        let file: File = serde_path_to_error::deserialize(input::kubeconfig::parse(text)?).map_err(without_values)?;
        let current = match (file.current_context.filter(|name| !name.is_empty()), file.contexts.as_deref()) {
            (Some(name), _) => name,
            (None, Some([only])) => only.name.clone(),
            (None, _) => bail!("it has no current-context; choose one with `kubectl config use-context`"),
        };
        let context = pick(file.contexts, "context", &current)?;
        let cluster = pick(file.clusters, "cluster", &context.cluster)?;
        let mut user = if context.user.is_empty() { User::default() } else { pick(file.users, "user", &context.user)? };
        let proxy = (!cluster.proxy_url.is_empty()).then(|| server_url(&cluster.proxy_url)).and_then(Result::ok);
        let proxy = proxy.filter(|proxy| proxy.scheme() == "http");
        ensure!(proxy.is_some() || cluster.proxy_url.is_empty(), "only a proxy-url with http:// is supported");
        log_in(&mut user, folder)?;
        let mut tls = SslConnector::builder(SslMethod::tls_client())?;
        trust(&mut tls, &cluster, folder)?;
        let certificate = identify(&mut tls, &user, folder)?;
        let authorization = authorization(&user, folder)?;
        Ok(Self {
            server: server_url(&cluster.server)?,
            tls: tls.build(),
            tls_name: Some(cluster.tls_server_name).filter(|name| !name.is_empty()),
            verifies: !cluster.insecure_skip_tls_verify,
            certificate,
            authorization,
            impersonation: impersonation(&user)?,
            proxy,
        })
    }
}

/// The parser quotes a value of the wrong type, and here that may be a token.
fn without_values(error: impl ToString) -> anyhow::Error {
    let message = error.to_string();
    match (message.split_once("invalid type"), message.rsplit_once(", expected ")) {
        (Some((place, _)), Some((_, expected))) => anyhow!("{place}expected {expected}"),
        _ => anyhow!(message),
    }
}

fn pick<T: Default>(entries: Option<Vec<Named<T>>>, kind: &str, name: &str) -> Result<T> {
    let entries = entries.unwrap_or_default();
    let known = if entries.is_empty() { "none".into() } else { some_of(entries.iter().map(|entry| &entry.name), 5) };
    let entry = entries.into_iter().find(|entry| entry.name == name);
    entry.map(|entry| entry.body.unwrap_or_default()).with_context(|| format!("no {kind} \"{name}\"; it has {known}"))
}

fn server_url(server: &str) -> Result<Url> {
    let text = if server.contains("://") { server.to_owned() } else { format!("http://{server}") };
    let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.with_context(|| format!("the server \"{}\" is not an https:// or http:// address", secret::redact(server)))
}

/// The bytes of `FIELD-data`, or else of the file that `FIELD` names.
fn material(field: &str, data: &str, file: &str, folder: &Path) -> Result<Option<Vec<u8>>> {
    ensure!(data.is_empty() || file.is_empty(), "it has both {field} and {field}-data, which kubectl refuses");
    if !data.is_empty() {
        let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
        return decoded.map(Some).map_err(|_| anyhow!("{field}-data is not base64"));
    }
    let path = folder.join(file);
    let read = || std::fs::read(&path).with_context(|| format!("cannot read {field} {}", path.display()));
    (!file.is_empty()).then(read).transpose()
}

fn certificates(field: &str, pem: &[u8]) -> Result<Vec<X509>> {
    let all = X509::stack_from_pem(pem).ok().filter(|all| !all.is_empty());
    all.with_context(|| format!("{field} holds no PEM certificate"))
}

fn trust(tls: &mut SslConnectorBuilder, cluster: &Cluster, folder: &Path) -> Result<()> {
    const FIELD: &str = "certificate-authority";
    if cluster.insecure_skip_tls_verify {
        let has_authority =
            !(cluster.certificate_authority.is_empty() && cluster.certificate_authority_data.is_empty());
        ensure!(!has_authority, "it has both {FIELD} and insecure-skip-tls-verify, which kubectl refuses");
        tls.set_verify(SslVerifyMode::NONE);
    } else if let Some(pem) =
        material(FIELD, &cluster.certificate_authority_data, &cluster.certificate_authority, folder)?
    {
        let mut store = X509StoreBuilder::new()?;
        certificates(FIELD, &pem)?.into_iter().try_for_each(|authority| store.add_cert(authority))?;
        // As for kubectl, an authority need not be a root.
        store.set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
        tls.set_cert_store(store.build());
    } else if let Some(bundle) = SYSTEM_BUNDLES.iter().find(|bundle| Path::new(bundle).exists()) {
        tls.set_ca_file(bundle).with_context(|| format!("cannot read {bundle}"))?;
    }
    Ok(())
}

fn identify(tls: &mut SslConnectorBuilder, user: &User, folder: &Path) -> Result<Option<X509>> {
    const FIELD: &str = "client-certificate";
    let Some(pem) = material(FIELD, &user.client_certificate_data, &user.client_certificate, folder)? else {
        return Ok(None);
    };
    let key = material("client-key", &user.client_key_data, &user.client_key, folder)?;
    let key = key.context("client-certificate comes without client-key")?;
    let key =
        PKey::private_key_from_pem_passphrase(&key, b"").ok().context("client-key holds no unencrypted PEM key")?;
    let mut chain = certificates(FIELD, &pem)?;
    let own = chain.remove(0);
    ensure!(own.public_key()?.public_eq(&key), "client-key does not belong to client-certificate");
    tls.set_certificate(&own)?;
    tls.set_private_key(&key)?;
    chain.into_iter().try_for_each(|issuer| tls.add_extra_chain_cert(issuer))?;
    Ok(Some(own))
}

/// Takes the credential of a user that has none of its own from its plugin.
fn log_in(user: &mut User, folder: &Path) -> Result<()> {
    let own = [&user.token, &user.token_file, &user.username, &user.client_certificate, &user.client_certificate_data];
    if own.iter().any(|field| !field.is_empty()) {
        return Ok(());
    }
    if let Some(plugin) = &user.exec {
        let credential = plugin.run(folder)?;
        user.token = credential.token;
        user.client_certificate_data = BASE64_STANDARD.encode(credential.client_certificate_data);
        user.client_key_data = BASE64_STANDARD.encode(credential.client_key_data);
    } else if let Some(provider) = &user.auth_provider {
        let token = provider["config"]["id-token"].as_str();
        user.token = token.context("its auth-provider holds no id-token; run kubectl once to log in")?.to_owned();
    }
    Ok(())
}

fn impersonation(user: &User) -> Result<String> {
    let groups = user.as_groups.iter().map(|group| ("Group", group));
    let names: Vec<_> =
        [("User", &user.impersonates)].into_iter().chain(groups).filter(|(_, name)| !name.is_empty()).collect();
    ensure!(
        !names.iter().any(|(_, name)| name.contains(char::is_control)),
        "a name in as or as-groups has a line break in it"
    );
    Ok(names.iter().map(|(kind, name)| format!("Impersonate-{kind}: {name}\r\n")).collect())
}

fn authorization(user: &User, folder: &Path) -> Result<Option<Secret>> {
    let from_file = material("tokenFile", "", &user.token_file, folder);
    let from_file = from_file.or_else(|error| if user.token.is_empty() { Err(error) } else { Ok(None) })?;
    let token = from_file.map_or(user.token.clone(), |bytes| String::from_utf8_lossy(&bytes).into_owned());
    let (scheme, credential) = match token.trim() {
        "" if user.username.is_empty() => return Ok(None),
        "" => ("Basic", BASE64_STANDARD.encode(format!("{}:{}", user.username, user.password))),
        token => ("Bearer", token.to_owned()),
    };
    ensure!(!credential.contains(char::is_control), "the token has a line break in it");
    secret::remember(&credential);
    Ok(Some(Secret::new(format!("{scheme} {credential}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(cluster: &str, user: &str) -> Result<Kubeconfig> {
        let text = format!(
            "current-context: b\ncontexts:\n- {{name: a, context: {{cluster: x}}}}\n\
             - {{name: b, context: {{cluster: c, user: u}}}}\n\
             clusters:\n- {{name: c, cluster: {{server: 'https://api:6443', {cluster}}}}}\nusers:\n- {{name: u, user: {user}}}\n"
        );
        Kubeconfig::parse(&text, Path::new("/nonexistent"))
    }

    #[test]
    fn the_current_context_gives_server_and_credentials() {
        let config = parse("insecure-skip-tls-verify: true", "{token: abc, exec: {command: /nonexistent}}").unwrap();
        assert_eq!((config.server.as_str(), config.verifies), ("https://api:6443/", false));
        assert_eq!(config.authorization.unwrap().expose(), "Bearer abc");
    }

    #[test]
    fn bad_input_is_named_without_its_secrets() {
        for (cluster, user, words) in [
            ("", "{exec: {command: /nonexistent}}", "cannot run the user's exec plugin"),
            ("certificate-authority: a, insecure-skip-tls-verify: yes", "{}", "which kubectl refuses"),
            ("proxy-url: 'socks5://p'", "{}", "only a proxy-url with http://"),
            ("certificate-authority: ca.crt", "{}", "cannot read certificate-authority /nonexistent/ca.crt"),
            ("certificate-authority-data: DATA+OMITTED", "{}", "holds no PEM certificate"),
            ("", "{client-certificate-data: 'hunter2!'}", "client-certificate-data is not base64"),
            ("", "{client-certificate-data: YQ==}", "without client-key"),
            ("", "hunter2", "users[0].user"),
        ] {
            let message = format!("{:#}", parse(cluster, user).err().unwrap());
            assert!(message.contains(words) && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn it_is_read_as_kubectl_reads_it() {
        let token = |user| parse("proxy-url: ~", user).unwrap().authorization.unwrap().expose().to_owned();
        for user in [
            "{<<: {token: abc}, as: null}",
            "{token: old, token: abc, tokenFile: /nonexistent}",
            "{auth-provider: {name: oidc, config: {id-token: abc}}}",
            r#"{exec: {command: echo, args: ['{"status": {"token": "abc"}}']}}"#,
        ] {
            assert_eq!(token(user), "Bearer abc", "{user}");
        }
        let acting = parse("", "{as: ops, as-groups: [a]}}\n---\n{x: {y: 1}").unwrap();
        assert_eq!(acting.impersonation, "Impersonate-User: ops\r\nImpersonate-Group: a\r\n");
    }
}
