//! Why Go, in which every runtime is written, refuses a server's certificate.

use std::net::IpAddr;

use jiff::Timestamp;
use openssl::asn1::Asn1Time;
use openssl::nid::Nid;
use openssl::x509::{GeneralNameRef, X509, X509NameRef};

#[derive(Debug, PartialEq, Eq)]
pub enum Flaw {
    Expired(String),
    NotYetValid(String),
    NoAlternativeName,
    OtherNames(Vec<String>),
}

pub struct Certificate(X509);

impl Certificate {
    pub fn from_hex(der: &str) -> Option<Self> {
        X509::from_der(&hex::decode(der).ok()?).ok().map(Self)
    }

    pub fn issuer(&self) -> Option<String> {
        common_name(self.0.issuer_name())
    }

    /// What no authority on the node can make up for.
    pub fn flaw(&self, host: &str, now: i64, common_name_counts: bool) -> Option<Flaw> {
        let now = Asn1Time::from_unix(now).ok()?;
        if self.0.not_after() < now {
            return Some(Flaw::Expired(self.0.not_after().to_string()));
        } else if self.0.not_before() > now {
            return Some(Flaw::NotYetValid(self.0.not_before().to_string()));
        }
        let address = host.parse::<IpAddr>().ok();
        let mut names: Vec<String> =
            self.0.subject_alt_names().into_iter().flatten().filter_map(|name| text(&name)).collect();
        if names.is_empty() && common_name_counts && address.is_none() {
            names.extend(common_name(self.0.subject_name()).map(|name| format!("DNS:{name}")));
        }
        let wanted = match address {
            Some(address) => vec![format!("IP:{address}")],
            None => vec![format!("DNS:{host}"), format!("DNS:*.{}", host.split_once('.').unwrap_or_default().1)],
        };
        let is_named = names.iter().any(|name| wanted.iter().any(|wanted| name.eq_ignore_ascii_case(wanted)));
        (!is_named).then_some(if names.is_empty() { Flaw::NoAlternativeName } else { Flaw::OtherNames(names) })
    }
}

fn text(name: &GeneralNameRef) -> Option<String> {
    let Some(bytes) = name.ipaddress() else { return Some(format!("DNS:{}", name.dnsname()?)) };
    let address =
        <[u8; 4]>::try_from(bytes).map(IpAddr::from).or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
    Some(format!("IP:{}", address.ok()?))
}

fn common_name(name: &X509NameRef) -> Option<String> {
    let entry = name.entries_by_nid(Nid::COMMONNAME).next().or_else(|| name.entries().next());
    Some(String::from_utf8_lossy(entry?.data().as_slice()).into())
}

/// As certificates give their dates.
pub fn date(seconds: i64) -> String {
    let written = |time: Timestamp| time.strftime("%b %e %H:%M:%S %Y GMT").to_string();
    Timestamp::from_second(seconds).map_or_else(|_| seconds.to_string(), written)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_date_reads_like_a_certificates() {
        assert_eq!([0, 1_798_203_283].map(super::date), ["Jan  1 00:00:00 1970 GMT", "Dec 25 12:54:43 2026 GMT"]);
    }
}
