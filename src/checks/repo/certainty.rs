//! Whether a repository is so surely gone that the fix playbook may disable it.
//!
//! A server that is slow, busy or wants a login may work in a minute, and what another node can read is not gone.

use std::collections::HashSet;

use super::common::{setup, yum_repositories};
use crate::checks::Node;
use crate::facts::dial::FaultKind;
use crate::facts::packages::apt::output::{Failure, State};
use crate::facts::packages::apt::sources::{self, Source};
use crate::facts::packages::apt::update;
use crate::facts::packages::manager::Manager;
use crate::facts::packages::yum::reachability::RepositoryStatus;
use crate::util::location::{authority_of, without_port};

/// An air gap is as likely to drop the packets for these as to have no name for them.
const PUBLIC: &str = "centos.org rockylinux.org almalinux.org fedoraproject.org oracle.com redhat.com openeuler.org \
    kylinos.cn openanolis.cn ubuntu.com debian.org docker.com k8s.io google.com aliyun.com tsinghua.edu.cn ustc.edu.cn";

/// The addresses that some node has read.
struct Working(HashSet<String>);

fn working(node: &Node) -> std::sync::Arc<Working> {
    let of_node = |node: Node| -> Option<Vec<String>> {
        Some(match Manager::read(node.readings).ok()?? {
            Manager::Apt => {
                let states = update::states(node.readings, setup(&node, Manager::Apt)).ok()?.into_iter();
                states
                    .filter(|(_, state)| *state == State::Fetched)
                    .map(|(source, _)| sources::site(&source.uri))
                    .collect()
            }
            manager => {
                let all = yum_repositories(&node, manager).ok()?;
                all.repositories.iter().filter_map(|it| Some(it.outcome.as_ref().ok()?.base_url.clone())).collect()
            }
        })
    };
    node.fleet.once(|| Working(node.fleet.nodes().filter_map(of_node).flatten().collect()))
}

fn is_gone(node: &Node, address: &str, kind: FaultKind) -> bool {
    let (server, working) = (authority_of(address), working(node));
    let host = without_port(server);
    match kind {
        FaultKind::NotFound | FaultKind::BadAddress => server.is_empty() || !working.0.contains(address),
        _ if working.0.iter().any(|other| authority_of(other) == server) => false,
        FaultKind::Unresolved | FaultKind::Refused => true,
        FaultKind::Timeout => PUBLIC.split(' ').any(|domain| format!(".{host}").ends_with(&format!(".{domain}"))),
        _ => false,
    }
}

pub fn yum_is_gone(node: &Node, status: &RepositoryStatus) -> bool {
    let repository = &status.repository;
    let mut kinds = status.failure().into_iter().chain(&status.failed_addresses).map(|failure| failure.kind);
    // Behind a proxy, the fault may be the proxy's.
    let is_direct = repository.option("proxy").is_none_or(|proxy| proxy == "_none_");
    status.failure().is_some()
        && kinds.all(|kind| {
            (is_direct || kind == FaultKind::NotFound) && repository.addresses().all(|url| is_gone(node, url, kind))
        })
}

/// Without a `failure` it is a disc.
pub fn apt_is_gone(node: &Node, source: &Source, failure: Option<&Failure>) -> bool {
    failure.is_none_or(|failure| is_gone(node, &sources::site(&source.uri), failure.kind()))
}
