//! What a check may look at: the snapshot, as the whole fleet or from one node.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::access::AccessFacts;
use crate::collect::NodeFacts;
use crate::facts::system::network::cluster_address;
use crate::facts::{Probe, Readings};
use crate::model::{Fact, Id, Message, Missing, msg};
use crate::plan::supply::Supply;
use crate::plan::{NodePlan, Plan, Settings, role};
use crate::snapshot::Snapshot;
use crate::util::threads::lock;

type Slot = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

/// Values that are worked out once, by type.
#[derive(Default)]
struct Memo(Mutex<HashMap<TypeId, Slot>>);

impl Memo {
    fn get<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let slot = Arc::clone(lock(&self.0).entry(TypeId::of::<T>()).or_default());
        let value = Arc::clone(slot.get_or_init(|| Arc::new(make())));
        value.downcast().unwrap_or_else(|_| unreachable!("the slot was chosen by this type"))
    }
}

pub struct Fleet<'a> {
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    addresses: Vec<OnceLock<String>>,
    memo: Memo,
}

impl<'a> Fleet<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let addresses = snapshot.nodes.iter().map(|_| OnceLock::new()).collect();
        Self { snapshot, plan: &snapshot.plan, addresses, memo: Memo::default() }
    }

    /// `None` for a host that is outside `--limit` or outside the cluster.
    pub fn node(&self, index: usize) -> Option<Node<'_>> {
        Some(self.node_with(index, self.plan.nodes.get(index)?, self.snapshot.nodes.get(index)?.as_ref()?))
    }

    /// The control machine where it fetches for the nodes: its own readings, and their whole supply.
    pub fn control_fetcher(&self) -> Option<Node<'_>> {
        let fetcher = self.snapshot.control_fetcher.as_ref().filter(|it| it.node < self.plan.nodes.len())?;
        Some(self.node_with(fetcher.node, &fetcher.plan, &fetcher.facts))
    }

    fn node_with(&self, index: usize, plan: &'a NodePlan, facts: &'a NodeFacts) -> Node<'_> {
        let (settings, access, readings) = (&plan.settings, &facts.access, &facts.readings);
        Node { fleet: self, index, plan, settings, access, readings, facts, memo: Memo::default() }
    }

    /// The nodes that gapcheck tried to log in to.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.plan.nodes.len()).filter_map(|index| self.node(index))
    }

    pub fn name(&self, index: usize) -> &str {
        &self.plan.nodes[index].name
    }

    /// Where the other nodes will reach this host.
    pub fn address(&self, index: usize) -> &str {
        let readings = self.snapshot.nodes[index].as_ref().map(|facts| &facts.readings);
        self.addresses[index].get_or_init(|| cluster_address(&self.plan.nodes[index], readings))
    }

    /// Works out something about the whole fleet once, which keeps a comparison of all nodes linear.
    /// The type is the key, so give each such value a type of its own.
    pub fn once<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        self.memo.get(make)
    }
}

pub struct Node<'a> {
    pub fleet: &'a Fleet<'a>,
    /// Into the plan's nodes.
    pub index: usize,
    pub plan: &'a NodePlan,
    pub settings: &'a Settings,
    pub access: &'a AccessFacts,
    pub readings: &'a Readings,
    facts: &'a NodeFacts,
    memo: Memo,
}

impl<'a> Node<'a> {
    pub fn address(&self) -> &'a str {
        self.fleet.address(self.index)
    }

    /// What the installer will fetch for it. `None` in a snapshot of a release that did not look.
    pub fn supply(&self) -> Option<&'a Supply> {
        self.facts.supply.as_ref()
    }

    /// As `Fleet::once`, for a fact that several checks parse on this node.
    pub fn once<T: Any + Send + Sync>(&self, read: impl FnOnce() -> Fact<T>) -> Fact<Arc<T>> {
        (*self.memo.get(|| read().map(Arc::new))).clone()
    }

    /// Gives the reason when the node could neither listen nor dial.
    pub fn took_part_in_rehearsal(&self) -> Fact<()> {
        let absence = self.fleet.snapshot.rehearsal.absent.get(&self.index);
        match (absence, self.other_name()) {
            (None, _) => Ok(()),
            (Some(_), Some(name)) => {
                Err(Missing::new(msg!("it is the same machine as {name}", name)).explained_by(Id::HostUnique))
            }
            (Some(why), None) => Err(Missing::new(Message::verbatim(why))),
        }
    }

    /// Another member of the cluster for which gapcheck logged in to this same machine.
    pub fn other_name(&self) -> Option<&'a str> {
        struct Machines(HashMap<String, Vec<usize>>);
        let machines = self.fleet.once(|| {
            let mut machines: HashMap<_, Vec<usize>> = HashMap::new();
            for node in self.fleet.nodes().filter(|node| node.plan.has_any(role::MEMBERS)) {
                machines.entry(node.plan.login.machine()).or_default().push(node.index);
            }
            Machines(machines)
        });
        let names = machines.0.get(&self.plan.login.machine()).filter(|_| self.plan.has_any(role::MEMBERS))?;
        names.iter().find(|index| **index != self.index).map(|&index| self.fleet.name(index))
    }

    /// The node whose readings hold the answer of a probe that runs once for a group; it may be this one.
    pub fn representative(&self, probe: &Probe) -> Node<'a> {
        let other = self.facts.representatives.get(probe.name).and_then(|&index| self.fleet.node(index));
        other.unwrap_or(Node { memo: Memo::default(), ..*self })
    }

    /// Whether `--adding` names it.
    pub fn is_new(&self) -> bool {
        self.fleet.snapshot.selection.adding.is_some() && !self.plan.has_joined
    }

    /// Whether a check is selected, and may fail on this node.
    pub fn can_fail(&self, check: Id) -> bool {
        self.fleet.snapshot.selection.includes(check) && self.fleet.plan.level_on(self.plan, check).lets_fail()
    }
}
