//! Opens the stand-ins, and ends them.

use std::collections::HashSet;

use super::{Director, STEP, each};
use crate::facts::system::sockets;
use crate::model::Protocol;
use crate::rehearsal::player::{Player, word};
use crate::rehearsal::record::{Listener, Outcome, Record};

impl Director<'_> {
    /// The sockets that this node may stand in on, and whether each is its API port.
    fn stand_in_ports(&self, player: &Player) -> Vec<(Protocol, u16, bool)> {
        let is_live = self.record.live_cluster.is_some();
        let allowed = self.planner.served(player.index()).filter(|port| !is_live || !(port.is_api() || port.is_etcd()));
        let health = self.endpoints.health_ports(player.index()).into_iter().filter(|_| !is_live);
        let ports = allowed
            .map(|port| (port.protocol, port.number, port.is_api()))
            .chain(health.map(|port| (Protocol::Tcp, port, false)));
        ports.filter(|_| !player.is_member).collect()
    }

    pub(super) fn listen(&mut self, players: &mut [&mut Player], certificate: Option<&str>) {
        let reports = each(players, |player| {
            let ports = self.stand_in_ports(player);
            if !self.options.listeners_allowed || ports.is_empty() {
                return Vec::new();
            }
            let mut jobs = vec!["lock".to_owned()];
            jobs.extend(certificate.filter(|_| ports.iter().any(|(.., is_api)| *is_api)).map(String::from));
            let (preparations, address) = (jobs.len(), word(&self.addresses[player.index()]));
            jobs.extend(ports.iter().map(|(protocol, port, _)| format!("listen {protocol} {port} {address}")));
            let results = player.ask(&jobs, STEP);
            match results.iter().take(preparations).map(Option::as_deref).find(|result| *result != Some("ok")) {
                Some(Some("busy")) => player.absent = Some("another gapcheck run is rehearsing on this node".into()),
                Some(result) => {
                    player.absent = Some(format!("the node's Python cannot listen: {}", result.unwrap_or("timeout")))
                }
                None => {}
            }
            let opened = ports.into_iter().zip(results.into_iter().skip(preparations));
            opened
                .filter(|(_, result)| player.absent.is_none() && result.as_deref() == Some("ok"))
                .map(|(port, _)| port)
                .collect()
        });
        for (index, ports) in reports {
            self.stand_ins.extend(ports.iter().map(|&(protocol, port, _)| (index, protocol, port)));
            self.record.api_stand_ins.extend(ports.iter().filter(|(.., is_api)| *is_api).map(|_| index));
        }
        for player in players.iter().filter(|player| player.absent.is_none()) {
            self.real.extend(sockets::listening(player.visit.readings()).map(|sockets| (player.index(), sockets)));
        }
    }

    /// Asks each listener which datagrams it heard, and ends it.
    pub(super) fn dismiss(&mut self, players: &mut [&mut Player]) {
        let labels_each = if self.size == "large" { 2 } else { 1 };
        let reports = each(players, |player| {
            let question =
                self.unconfirmed.get(&player.index()).map(|sent| format!("heard {}", sent.len() * labels_each));
            player.dismiss(question.into_iter().collect(), STEP).into_iter().next().flatten().unwrap_or_default()
        });
        for (index, heard) in reports {
            let heard: HashSet<&str> = heard.split(' ').collect();
            for position in self.unconfirmed.remove(&index).unwrap_or_default() {
                let path = &mut self.record.paths[position];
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
        self.record.absent.extend(players.iter().filter_map(|player| Some((player.index(), player.absent.clone()?))));
        // A node that dropped out may have done so before it was dialled.
        let Record { absent, paths, api_stand_ins, .. } = &mut self.record;
        if players.iter().any(|player| player.absent.is_some()) {
            paths
                .iter_mut()
                .filter(|path| absent.contains_key(&path.to))
                .for_each(|path| path.listener = Listener::None);
            api_stand_ins.retain(|index| !absent.contains_key(index));
        }
    }
}
