//! HTTP requests that a node makes, with the proxy, trust and credentials of the program that they stand in for.
//!
//! There are two clients. [`Fetcher`] asks with curl, whose library yum and dnf use, and so meets what they would.
//! `http_client.py` follows Go's rules, as container runtimes do, for a program that must hold a longer exchange on
//! the node. Both take [`Proxy`] and [`Trust`], and name what went wrong by a `dial::FaultKind`.

mod certificate;
mod curl;
mod fetcher;
mod request;
mod response;

pub use certificate::{Certificate, Flaw, date};
pub use curl::{FIRST_CURL_TO_BATCH, excerpt};
pub use fetcher::Fetcher;
pub use request::{Credentials, IpVersion, Proxy, Request, Trust, Wanted};
pub use response::{Failure, FetchError, Response};

use super::{Call, Probe};

/// For the `uses` of a probe that makes the calls of a `Fetcher`.
pub static PROBE: Probe = Probe::new("http", concat!(include_str!("probe.sh"), include_str!("plain.sh")), |_| {
    vec![Call::new("tool").arg("curl")]
});

/// `program!(include_str!("registry.py"))`: the Python client, what it builds on, and then this part, as one constant.
macro_rules! program {
    ($part:expr) => {
        $crate::facts::dial::program!(
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/facts/http/http_client.py")),
            $part
        )
    };
}

pub(crate) use program;
