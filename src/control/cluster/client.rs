//! GET requests to the API server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use openssl::asn1::Asn1Time;
use openssl::ssl::{HandshakeError, SslStream};
use openssl::x509::X509VerifyResult;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::{Position, Url};

use super::error::ApiError;
use super::kubeconfig::Kubeconfig;
use super::objects::{List, Listed, Node, plain};
use crate::util::patience;

const CONNECT_LIMIT: Duration = Duration::from_secs(5);
const SILENCE_LIMIT: Duration = Duration::from_secs(10);
const LARGEST_REPLY: u64 = 64 << 20;
const PAGE_SIZE: usize = 250;

pub struct Client(Kubeconfig);

impl Client {
    pub fn new(kubeconfig: Kubeconfig) -> Self {
        Self(kubeconfig)
    }

    /// The server's version. Anyone may read that, so a list is tried too, which also needs etcd.
    pub fn version(&self) -> Result<String, ApiError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Version {
            git_version: String,
        }
        let version: Version = self.get("/version")?;
        self.get::<List<Node>>(&format!("{}?limit=1", Node::PATH))?;
        Ok(plain(&version.git_version))
    }

    pub fn list<T: Listed>(&self) -> Result<Vec<T>, ApiError> {
        let (mut items, mut next) = (Vec::new(), String::new());
        loop {
            let position = utf8_percent_encode(&next, NON_ALPHANUMERIC);
            let page: List<T> = self.get(&format!("{}?limit={PAGE_SIZE}&continue={position}{}", T::PATH, T::FILTER))?;
            items.extend(page.items.into_iter().flatten());
            if page.metadata.next.is_empty() || page.metadata.next == next {
                return Ok(items);
            }
            next = page.metadata.next;
        }
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiError> {
        #[derive(Deserialize)]
        struct Status {
            message: String,
        }
        let (code, body) = parse_reply(&self.exchange(path)?)?;
        let said = || serde_json::from_slice(&body).map_or(String::new(), |status: Status| plain(&status.message));
        match code {
            200 => serde_json::from_slice(&body)
                .map_err(|_| ApiError::BadReply(format!("{path} with something that is not Kubernetes' API"))),
            401 => Err(ApiError::Unauthorised(self.expired_certificate().unwrap_or_else(|| "401 Unauthorized".into()))),
            403 => Err(ApiError::Forbidden(format!("403 {}", said()))),
            _ => Err(ApiError::BadReply(format!("{path} with HTTP {code} {}", said()).trim_end().to_owned())),
        }
    }

    fn expired_certificate(&self) -> Option<String> {
        let end = self.0.certificate.as_ref()?.not_after();
        (end < Asn1Time::days_from_now(0).ok()?).then(|| format!("the client certificate expired on {end}"))
    }

    fn exchange(&self, path: &str) -> Result<Vec<u8>, ApiError> {
        let Kubeconfig { server, authorization, impersonation, .. } = &self.0;
        let mut request = format!(
            "GET {}{path} HTTP/1.1\r\nHost: {}\r\nUser-Agent: gapcheck\r\nAccept: application/json\r\nConnection: close\r\n{impersonation}",
            server.path().trim_end_matches('/'),
            &server[Position::BeforeHost..Position::AfterPort],
        );
        let stream = self.connect()?;
        // Like kubectl, it sends no credential in the clear.
        if server.scheme() == "http" {
            return send(stream, &request);
        }
        if let Some(authorization) = authorization {
            request += &format!("Authorization: {}\r\n", authorization.expose());
        }
        send(self.secure(stream)?, &request)
    }

    fn connect(&self) -> Result<TcpStream, ApiError> {
        let unresolved = || ApiError::Unreachable("its name does not resolve".into());
        let mut outcome = Err(unresolved());
        for address in
            self.0.proxy.as_ref().unwrap_or(&self.0.server).socket_addrs(|| None).map_err(|_| unresolved())?
        {
            outcome = outcome.or_else(|_| Ok(TcpStream::connect_timeout(&address, patience::scaled(CONNECT_LIMIT))?));
        }
        let stream = outcome?;
        stream.set_read_timeout(Some(patience::scaled(SILENCE_LIMIT)))?;
        stream.set_write_timeout(Some(patience::scaled(SILENCE_LIMIT)))?;
        stream.set_nodelay(true)?;
        self.0.proxy.iter().try_for_each(|proxy| self.tunnel(&stream, proxy))?;
        Ok(stream)
    }

    fn tunnel(&self, mut stream: &TcpStream, proxy: &Url) -> Result<(), ApiError> {
        let server = &self.0.server;
        let to = format!("{}:{}", server.host_str().unwrap_or_default(), server.port_or_known_default().unwrap_or(443));
        let login = Vec::from_iter(percent_decode_str(&proxy[Position::BeforeUsername..Position::AfterPassword]));
        let login =
            (!login.is_empty()).then(|| format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(login)));
        write!(stream, "CONNECT {to} HTTP/1.1\r\nHost: {to}\r\n{}\r\n", login.unwrap_or_default())?;
        // The server says nothing before it is spoken to, so this reads no further than the proxy's answer.
        let head: Vec<String> = BufReader::new(stream.take(65536))
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        match head.first().map_or("", String::as_str) {
            status if status.split(' ').nth(1) == Some("200") => Ok(()),
            status => Err(ApiError::Unreachable(format!("its proxy answers \"{}\"", plain(status)))),
        }
    }

    fn secure(&self, stream: TcpStream) -> Result<SslStream<TcpStream>, ApiError> {
        let Kubeconfig { server, tls, tls_name, verifies, .. } = &self.0;
        let name = tls_name.as_deref().or(server.host_str()).unwrap_or_default().trim_matches(['[', ']']);
        let failed = |why: &str| ApiError::Unreachable(format!("the TLS handshake failed ({why})"));
        let session = tls.configure().map_err(|error| failed(&plain(&error.to_string())))?;
        session.verify_hostname(*verifies).connect(name, stream).map_err(|error| match error {
            HandshakeError::Failure(broken) if *verifies && broken.ssl().verify_result() != X509VerifyResult::OK => {
                ApiError::Untrusted(format!("{}, for {name}", broken.ssl().verify_result().error_string()))
            }
            HandshakeError::Failure(broken) => {
                let reason = broken.error().ssl_error().and_then(|stack| stack.errors().first()?.reason());
                failed(reason.unwrap_or("the connection was closed"))
            }
            HandshakeError::WouldBlock(_) => failed("timed out"),
            HandshakeError::SetupFailure(error) => failed(&plain(&error.to_string())),
        })
    }
}

fn send(mut stream: impl Read + Write, head: &str) -> Result<Vec<u8>, ApiError> {
    stream.write_all(format!("{head}\r\n").as_bytes())?;
    let mut reply = Vec::new();
    match stream.take(LARGEST_REPLY).read_to_end(&mut reply) {
        Err(error) if reply.is_empty() => Err(error.into()),
        // Many proxies close without ending TLS. A reply that was cut short does not parse.
        _ => Ok(reply),
    }
}

fn parse_reply(reply: &[u8]) -> Result<(u16, Vec<u8>), ApiError> {
    let mut headers = [httparse::EMPTY_HEADER; 100];
    let mut head = httparse::Response::new(&mut headers);
    let Ok(httparse::Status::Complete(length)) = head.parse(reply) else {
        return Err(ApiError::BadReply("with something that is not HTTP".into()));
    };
    let is_chunked = head.headers.iter().any(|header| header.name.eq_ignore_ascii_case("transfer-encoding"));
    let body = if is_chunked { join_chunks(&reply[length..]) } else { Some(reply[length..].to_vec()) };
    head.code.zip(body).ok_or_else(|| ApiError::BadReply("with a reply that ends early".into()))
}

fn join_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let httparse::Status::Complete((start, size)) = httparse::parse_chunk_size(rest).ok()? else { return None };
        if size == 0 {
            return Some(body);
        }
        let (chunk, after) = rest[start..].split_at_checked(usize::try_from(size).ok()?)?;
        body.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
}

#[cfg(test)]
mod tests {
    use super::parse_reply;

    #[test]
    fn chunks_are_joined_and_a_cut_reply_is_refused() {
        let reply = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n";
        assert_eq!(parse_reply(reply).unwrap(), (200, b"abc".to_vec()));
        for length in 0..reply.len() {
            assert!(parse_reply(&reply[..length]).is_err(), "{length}");
        }
    }
}
