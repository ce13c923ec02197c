//! The firewall request: every connection that the install and the cluster will make.

mod cluster;
mod services;

use std::collections::BTreeSet;
use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::facts::Readings;
use crate::facts::system::network::cluster_address;
use crate::model::{Id, Language, Message, Status, msg};
use crate::plan::supply::Supply;
use crate::plan::{NodePlan, Plan};
use crate::results::Results;
use crate::util::sanitize;

/// Who connects, or who listens.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Party {
    /// Indices into the plan.
    Nodes(BTreeSet<usize>),
    /// An address, or words for what the inventory does not name.
    Other(Message),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    Open,
    Unverified,
    Closed,
}

#[derive(Clone)]
pub struct Opening {
    pub from: Party,
    pub to: Party,
    pub protocol: String,
    /// One, a range, or none for a protocol without ports.
    pub port: String,
    pub purpose: Message,
    pub state: State,
}

/// As JSON and CSV have it.
#[derive(Serialize)]
pub struct Row {
    from: String,
    to: String,
    protocol: String,
    port: String,
    purpose: String,
}

/// What is known of the site: from the inventory alone, or after a check.
pub struct Site<'a> {
    pub plan: &'a Plan,
    /// By index into the plan.
    supplies: Vec<Option<&'a Supply>>,
    results: Option<&'a Results<'a>>,
}

impl<'a> Site<'a> {
    pub fn planned(plan: &'a Plan, supplies: &'a [(usize, Supply)]) -> Self {
        let mut site = Self { plan, supplies: vec![None; plan.nodes.len()], results: None };
        supplies.iter().for_each(|(index, supply)| site.supplies[*index] = Some(supply));
        site
    }

    pub fn checked(results: &'a Results) -> Self {
        let supplies = results.snapshot.nodes.iter().map(|node| node.as_ref()?.supply.as_ref()).collect();
        Self { plan: &results.snapshot.plan, supplies, results: Some(results) }
    }

    fn nodes(&self) -> impl Iterator<Item = (usize, &'a NodePlan)> + Clone + use<'a> {
        self.plan.nodes.iter().enumerate().filter(|(_, node)| !node.is_outside())
    }

    fn with_role<S: AsRef<str>>(&self, roles: &[S]) -> BTreeSet<usize> {
        self.nodes().filter(|(_, node)| node.has_any(roles)).map(|(index, _)| index).collect()
    }

    fn readings(&self, node: usize) -> Option<&'a Readings> {
        Some(&self.results?.snapshot.nodes[node].as_ref()?.readings)
    }

    pub fn address(&self, node: usize) -> String {
        cluster_address(&self.plan.nodes[node], self.readings(node))
    }

    /// What a check says of a node's way to `server`. Only a finding that names it and has one of `codes` means closed.
    fn state(&self, node: usize, check: Id, (server, port): (&str, u16), codes: &[&str]) -> State {
        let hosts = self.results.map_or(&[][..], |results| &results.hosts);
        // `(control)` comes first, and `--limit` leaves nodes out.
        let host = hosts.iter().take(node + 2).rfind(|host| host.node == Some(node));
        let Some(result) = host.and_then(|host| host.results.iter().find(|it| it.check == check.as_str())) else {
            return State::Unverified;
        };
        let mut findings =
            result.verdict.findings.iter().filter(|it| it.code.is_some_and(|code| codes.contains(&code.0)));
        let is_blocked = |text: String| {
            names_server(&text, server, port)
                && regex::regex!("refused|timed out|rejec|no route|No route|unreachable").is_match(&text)
        };
        match result.verdict.status {
            Status::Pass => State::Open,
            _ if findings.any(|finding| is_blocked(finding.message.english())) => State::Closed,
            _ => State::Unverified,
        }
    }

    /// What is still closed comes first.
    pub fn openings(&self) -> Vec<Opening> {
        let mut all = [cluster::openings(self), services::openings(self)].concat();
        all.sort_by_key(|opening| opening.state != State::Closed);
        all
    }

    /// A request must name every address, so nothing is left out or shortened.
    fn spelt(&self, party: &Party, language: Language) -> String {
        let address = |&node: &usize| sanitize::line(self.address(node));
        match party {
            Party::Nodes(nodes) => Vec::from_iter(nodes.iter().map(address).collect::<IndexSet<_>>()).join(" "),
            Party::Other(words) => whole_line(words, language),
        }
    }

    pub fn rows(&self, language: Language) -> Vec<Row> {
        let row = |Opening { from, to, protocol, port, purpose, state }| {
            let purpose = if state == State::Closed { msg!("STILL CLOSED: {purpose}", purpose) } else { purpose };
            let (from, to) = (self.spelt(&from, language), self.spelt(&to, language));
            Row { from, to, protocol, port: sanitize::line(port), purpose: sanitize::line(purpose.render(language)) }
        };
        self.openings().into_iter().map(row).collect()
    }

    pub fn write_csv(&self, language: Language, out: &mut dyn Write) -> io::Result<()> {
        // Without the mark, Excel takes the file for the system's own encoding.
        out.write_all("\u{feff}".as_bytes())?;
        let mut csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
        csv.write_record(["from", "to", "protocol", "port", "purpose"])?;
        for Row { from, to, protocol, port, purpose } in self.rows(language) {
            csv.write_record([from, to, protocol, port, purpose].map(no_formula))?;
        }
        csv.flush()
    }
}

/// Safe to print, and not cut however many addresses it has.
pub fn whole_line(words: &Message, language: Language) -> String {
    sanitize::commands(words.render(language)).replace('\n', " ")
}

fn no_formula(cell: String) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
        format!("'{cell}")
    } else {
        cell
    }
}

/// Gathers single nodes' connections to servers outside the inventory into one opening for each server, and another
/// for those that are closed.
#[derive(Default)]
struct Outbound(IndexMap<Way, (BTreeSet<usize>, State)>);

/// The server, protocol, port and purpose, and whether it is closed.
type Way = (Message, &'static str, String, Message, bool);

impl Outbound {
    fn add(
        &mut self,
        node: usize,
        to: Message,
        (protocol, port): (&'static str, impl ToString),
        purpose: Message,
        state: State,
    ) {
        let key = (to, protocol, port.to_string(), purpose, state == State::Closed);
        let (from, worst) = self.0.entry(key).or_insert((BTreeSet::new(), state));
        from.insert(node);
        *worst = state.max(*worst);
    }

    fn finish(self) -> impl Iterator<Item = Opening> {
        self.0.into_iter().map(|((to, protocol, port, purpose, _), (from, state))| Opening {
            from: Party::Nodes(from),
            to: Party::Other(to),
            protocol: protocol.into(),
            port,
            purpose,
            state,
        })
    }
}

/// With that port, or with none. An IPv6 `server` may lack the brackets that the text has.
fn names_server(text: &str, server: &str, port: u16) -> bool {
    let mut named = regex::regex!(r"(\[[\w:]+\]|[\w-]+(?:\.[\w-]+)*)(?:(?::| port )(\d+))?").captures_iter(text);
    let server = server.trim_matches(['[', ']']);
    named.any(|found| {
        found[1].trim_matches(['[', ']']) == server && found.get(2).is_none_or(|own| own.as_str() == port.to_string())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::testing::Sample;

    #[test]
    fn no_cell_is_taken_for_a_formula() {
        assert_eq!([" =1+1", "@x", "10.0.0.1"].map(|cell| no_formula(cell.into())), ["' =1+1", "'@x", "10.0.0.1"]);
    }

    #[test]
    fn another_port_or_a_longer_address_is_another_server() {
        let texts = [
            "to 10.0.0.1 port 80: refused",
            "10.0.0.1:80 is silent",
            "10.0.0.1 is silent",
            "10.0.0.1:8080 refused",
            "10.0.0.11:80",
        ];
        assert_eq!(texts.map(|text| names_server(text, "10.0.0.1", 80)), [true, true, true, false, false]);
    }

    #[test]
    fn a_long_list_of_login_addresses_stays_whole() {
        let mut sample = Sample::of(250);
        for (index, node) in sample.0.plan.nodes.iter_mut().enumerate() {
            node.settings.values.insert("access_address".to_owned(), format!("192.0.2.{index}").into());
        }
        let rows = Site::planned(&sample.0.plan, &[]).rows(Language::En);
        let ssh = rows.iter().find(|row| row.port == "22").unwrap();
        assert_eq!(ssh.to.split(' ').count(), 250);
    }

    #[test]
    fn an_ipv6_server_is_found_with_or_without_brackets() {
        let text = "[fd00::9]:6443 timed out";
        assert_eq!(["fd00::9", "[fd00::9]", "fd00::1"].map(|it| names_server(text, it, 6443)), [true, true, false]);
    }
}
