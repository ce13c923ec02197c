//! The installer as it will see each host. It holds secrets and a tree, and so is no part of the saved plan.

use std::sync::Arc;

use rayon::prelude::*;

use super::on_node::Found;
use super::packages::{self, Draft};
use super::supply::shipped::Shipped;
use super::supply::{self, Fetcher, Supply};
use super::tasks::{Review, Tasks};
use super::{AnsibleFacts, Plan, TreeSummary, role, setting};
use crate::input::jinja::{Rank, Shared};
use crate::input::tree::Tree;
use crate::input::{Host, HostVars};

#[derive(Default)]
pub struct Installer {
    tree: Option<Arc<Tree>>,
    tasks: Option<Tasks>,
    /// In the order of the plan's nodes.
    hosts: Vec<HostVars>,
    downloads: Shared<Supply>,
    packages: Shared<Draft>,
    shipped: Shared<Shipped>,
}

impl Installer {
    /// Also notes in the plan which tree is read, and what its playbook makes of the inventory.
    pub fn new(tree: Option<Tree>, hosts: &[Host], plan: &mut Plan) -> Self {
        let (tree, profile) = (tree.map(Arc::new), &plan.profile);
        let (mut tasks, mut review) = (None, Review::default());
        if let Some((tree, file)) = tree.as_ref().zip(profile.tree.playbook.as_ref()) {
            let roles: Vec<&[String]> = plan.nodes.iter().map(|node| &node.roles[..]).collect();
            match Tasks::read(tree, file, &profile.tasks, &profile.roles, hosts, &roles) {
                Ok(read) => review = tasks.insert(read).review(hosts),
                Err(cause) => review = Review::unread(file, &cause),
            }
        }
        plan.tree = tree.as_ref().map(|tree| TreeSummary {
            path: tree.root().display().to_string(),
            release: tree.release().map(String::from),
            review,
        });
        Self { tree, tasks, hosts: hosts.iter().map(|host| host.vars.clone()).collect(), ..Self::default() }
    }

    /// Works each node's settings out anew, with what was found on it. `found` is in the order of the plan's nodes.
    pub fn refine(&mut self, plan: &mut Plan, found: Vec<Found>) {
        let first = plan.nodes.iter().position(|node| node.has(role::CONTROL_PLANE));
        let (profile, nothing) = (&plan.profile, Found::default());
        plan.nodes.par_iter_mut().zip(&mut self.hosts).zip(&found).for_each(|((node, vars), own)| {
            *vars =
                vars.with(Rank::Role, profile.on_node.variables(own, first.map_or(&nothing, |first| &found[first])));
            node.resolve(vars, profile);
            node.own_files = own.summary.clone();
        });
    }

    /// A host's variables once its facts are gathered.
    pub fn vars(&self, index: usize, facts: &AnsibleFacts) -> HostVars {
        self.hosts[index].with(Rank::Role, Arc::new(facts.0.clone()))
    }

    pub fn supply(&self, plan: &Plan, index: usize, facts: &AnsibleFacts) -> Supply {
        let (profile, node, tree) = (&plan.profile, &plan.nodes[index], self.tree.as_deref());
        let vars = self.vars(index, facts);
        let shared = self.downloads.get(&vars, |vars| supply::render(&profile.supply, tree, vars, false));
        let mut supply = match &shared.fetcher {
            Fetcher::Host(name) if *name == node.name => supply::render(&profile.supply, tree, &vars, true),
            _ => Supply::clone(&shared),
        };
        let shipped = self.shipped.get(&vars, |vars| Shipped::render(&profile.bundle, tree, vars));
        supply.shipped = shipped.for_roles(&profile.bundle, |roles| node.is_among(roles));
        if node.has_any(role::MEMBERS) {
            let own = node.settings.get(setting::PACKAGES).ok().flatten();
            self.packages(plan, index, facts, &vars).fill(&mut supply, own);
        }
        supply
    }

    /// Adds what the installer's assertions have against a node with these facts.
    pub fn add_objections(&self, supply: &mut Supply, index: usize, facts: &AnsibleFacts) {
        supply.objections = self.tasks.as_ref().map(|tasks| tasks.objections(index, facts));
    }

    fn packages(&self, plan: &Plan, index: usize, facts: &AnsibleFacts, vars: &HostVars) -> Draft {
        let (rules, base) = (&plan.profile.supply.packages, &plan.profile.requirements.packages);
        match &self.tasks {
            Some(tasks) => packages::from_tree(rules, vars, || tasks.walk(&packages::TASKS, index, facts)),
            None => Draft::clone(&self.packages.get(vars, |vars| packages::from_profile(rules, base, vars))),
        }
    }
}
