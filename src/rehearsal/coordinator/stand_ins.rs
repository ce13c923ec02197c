//! Opens the stand-ins, and ends them.

use super::{Coordinator, STEP, each};
use crate::facts::system::sockets;
use crate::model::Protocol;
use crate::plan::ApiServer;
use crate::rehearsal::listener::word;
use crate::rehearsal::participant::Participant;
use crate::rehearsal::record::{Listener, Outcome, Record};
use crate::rehearsal::replies;

impl Coordinator<'_> {
    /// The sockets that this node may stand in on, and whether each is its API port.
    fn stand_in_ports(&self, participant: &Participant) -> Vec<(Protocol, u16, bool)> {
        let is_live = self.record.live_cluster.is_some();
        let allowed =
            self.planner.served(participant.index()).filter(|port| !is_live || !(port.is_api() || port.is_etcd()));
        let health = self.endpoints.health_ports(participant.index()).into_iter().filter(|_| !is_live);
        let ports = allowed
            .map(|port| (port.protocol, port.number, port.is_api()))
            .chain(health.map(|port| (Protocol::Tcp, port, false)));
        ports.filter(|_| participant.membership.is_none()).collect()
    }

    /// Has the stand-in refuse what the API server will. It cannot tell a client's certificate, so it then admits all.
    fn api_job(&self, participant: &Participant, port: u16) -> String {
        let ApiServer { open_paths, refusal } = ApiServer::planned(&self.node(participant).settings);
        let port = if self.endpoints.checks_with_certificate(participant.index()) { 0 } else { port };
        let paths = open_paths.iter().filter(|path| path.chars().all(|c| c.is_ascii_graphic()));
        paths.fold(format!("api {port} {refusal}"), |job, path| format!("{job} {path}"))
    }

    pub(super) fn listen(&mut self, participants: &mut [&mut Participant], certificate: Option<&str>) {
        let reports = each(participants, |participant| {
            let ports = self.stand_in_ports(participant);
            if !self.options.listeners_allowed || ports.is_empty() {
                return Vec::new();
            }
            let mut jobs = vec!["lock".to_owned()];
            jobs.extend(certificate.filter(|_| ports.iter().any(|(.., is_api)| *is_api)).map(String::from));
            jobs.extend(ports.iter().find(|(.., is_api)| *is_api).map(|(_, port, _)| self.api_job(participant, *port)));
            let (preparations, address) = (jobs.len(), word(&self.addresses[participant.index()]));
            jobs.extend(ports.iter().map(|(protocol, port, _)| format!("listen {protocol} {port} {address}")));
            let results = participant.ask(&jobs, STEP);
            match results.iter().take(preparations).map(Option::as_deref).find(|result| *result != Some("ok")) {
                Some(Some("busy")) => {
                    participant.absent = Some("another gapcheck run is testing this node's ports".into())
                }
                Some(result) => {
                    participant.absent =
                        Some(format!("the node's Python cannot listen: {}", result.unwrap_or("timeout")))
                }
                None => {}
            }
            let opened = ports.into_iter().zip(results.into_iter().skip(preparations));
            opened
                .filter(|(_, result)| participant.absent.is_none() && result.as_deref() == Some("ok"))
                .map(|(port, _)| port)
                .collect()
        });
        for (index, ports) in reports {
            self.stand_ins.extend(ports.iter().map(|&(protocol, port, _)| (index, protocol, port)));
            self.record.api_stand_ins.extend(ports.iter().filter(|(.., is_api)| *is_api).map(|_| index));
        }
        for participant in participants.iter_mut().filter(|participant| participant.absent.is_none()) {
            let sockets = participant.step(|participant| sockets::listening(participant.connection.readings()).ok());
            self.real.extend(sockets.map(|sockets| (participant.index(), sockets)));
        }
    }

    /// Asks each listener which datagrams it heard, and ends it.
    pub(super) fn stop_listeners(&mut self, participants: &mut [&mut Participant]) {
        // A path's label is "SENDER:PORT", and that of its full-size datagram ends in ":large".
        let labels_each = if self.size == "large" { 2 } else { 1 };
        let reports = each(participants, |participant| {
            let question =
                self.unconfirmed.get(&participant.index()).map(|sent| format!("heard {}", sent.len() * labels_each));
            participant.stop_listener(question.into_iter().collect(), STEP).into_iter().next().flatten()
        });
        for (index, reply) in reports {
            let heard = replies::heard(reply.as_deref());
            for position in self.unconfirmed.remove(&index).unwrap_or_default() {
                let path = &mut self.record.paths[position];
                let Some(heard) = &heard else {
                    path.outcome = Outcome::Untried;
                    continue;
                };
                let label = format!("{}:{}", path.from, path.port);
                if heard.contains(format!("{label}:large").as_str())
                    || (labels_each == 1 && heard.contains(label.as_str()))
                {
                    path.outcome = Outcome::Answered;
                } else if heard.contains("overflow") {
                    // The listener itself lost some, so that their absence says nothing about the network.
                    path.outcome = Outcome::Untried;
                } else if !heard.contains(label.as_str()) {
                    path.outcome = Outcome::TimedOut;
                }
            }
        }
        self.record.absent.extend(
            participants.iter().filter_map(|participant| Some((participant.index(), participant.absent.clone()?))),
        );
        // A node that dropped out may have done so before it was dialled.
        let Record { absent, paths, api_stand_ins, .. } = &mut self.record;
        if participants.iter().any(|participant| participant.absent.is_some()) {
            paths
                .iter_mut()
                .filter(|path| absent.contains_key(&path.to))
                .for_each(|path| path.listener = Listener::None);
            api_stand_ins.retain(|index| !absent.contains_key(index));
        }
    }
}
