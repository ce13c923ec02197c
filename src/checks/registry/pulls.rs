//! What the checks make of the installer's own list of images: who pulls them, and registries that are still public.

use super::diagnosis;
use crate::checks::Node;
use crate::facts::registry::{Contact, Pulls, Source, platform};
use crate::model::{Fact, Finding, Grade, Message, causes, msg};
use crate::plan::role;
use crate::plan::supply::Fetcher;

causes!(RegistryStillPublic, ImagePullerUnchecked, ImagePulledForOtherArchitecture);

pub fn of<'a>(node: &'a Node) -> Option<Pulls<'a>> {
    Pulls::of(node.fleet.plan, node.plan, node.readings, node.supply())
}

fn variables(source: &Source) -> Message {
    match source.variables.is_empty() {
        true => msg!("the installer's image repository"),
        false => Message::some_of(&source.variables, 3),
    }
}

fn delegate<'a>(node: &'a Node, name: &str) -> Option<Node<'a>> {
    let index = node.fleet.plan.nodes.iter().position(|other| other.name == name)?;
    node.fleet.node(index).filter(|other| other.plan.has_any(role::MEMBERS))
}

/// For a node that has no source.
pub fn idle(node: &Node, pulls: &Pulls) -> Finding {
    match &pulls.supply.fetcher {
        _ if pulls.supply.images.is_empty() && pulls.supply.is_complete => {
            Finding::not_applicable(msg!("the installer pulls no image for this node"))
        }
        Fetcher::Host(name) if delegate(node, name).is_some() => {
            Finding::not_applicable(msg!("{name} pulls the images for this node", name))
        }
        Fetcher::Host(name) => {
            let message = msg!("{name} pulls the images for this node, and is not among the checked nodes", name);
            Finding::unverified(Cause::ImagePullerUnchecked, message).about(name)
        }
        Fetcher::Control => Finding::not_applicable(msg!("the control machine pulls the images for this node")),
        Fetcher::Itself if pulls.loaded > 0 => Finding::not_applicable(msg!("the node holds its images already")),
        Fetcher::Itself => Finding::not_applicable(msg!("no image is known for this node")),
    }
}

/// A host that pulls for others saves each image for its own architecture.
pub fn other_architecture(node: &Node, pulls: &Pulls) -> Fact<Option<Finding>> {
    let (name, puller) = match &pulls.supply.fetcher {
        Fetcher::Itself => return Ok(None),
        Fetcher::Host(name) => (Message::verbatim(name), delegate(node, name)),
        Fetcher::Control => (msg!("the control machine"), node.fleet.control_fetcher()),
    };
    let pulled = puller.and_then(|other| platform(other.readings).ok());
    let Some(pulled) = pulled.filter(|_| !pulls.supply.images.is_empty()) else { return Ok(None) };
    let own = platform(node.readings)?;
    let message = msg!("{name} pulls the images for {pulled}, and this node is {own}", name, pulled, own);
    let remedy = msg!("# Let each node pull for itself, or install each architecture in a run of its own.");
    Ok((own != pulled).then(|| Finding::risk(Cause::ImagePulledForOtherArchitecture, message, remedy).about(&own)))
}

/// Why no way to a source works. Where it is a public registry, the fault is the variable that still names it.
pub fn explain(node: &Node, pulls: &Pulls, source: &Source, contact: &Contact) -> Fact<Finding> {
    let finding = diagnosis::explain(node, contact)?;
    if finding.grade != Grade::Fail || !pulls.goes_public(source) || !contact.is_silent() {
        return Ok(finding.evidence(Some(source).filter(|source| !source.variables.is_empty()).map(named_by)));
    }
    let (host, variables) = (&source.host, variables(source));
    let message = msg!("{variables} still leads to the public {host}, which cannot be reached", variables, host);
    let own = pulls.configured().map(|registry| Message::verbatim(registry.to_string()));
    let remedy = msg!(
        "# Set {variables} to {own} in the inventory, or give the runtime a mirror for {host}.",
        variables,
        own = own.unwrap_or_else(|| msg!("your own registry")),
        host
    );
    // Without the tree, a site may have changed the default there.
    Ok(Finding::fail(Cause::RegistryStillPublic, message, remedy)
        .fails_only_if(pulls.supply.is_complete)
        .about(host)
        .evidence([finding.message]))
}

fn named_by(source: &Source) -> Message {
    msg!("{host} is named by {variables}", host = source.host, variables = variables(source))
}

/// For a site whose own registry serves no pull, while the public ones answer.
pub fn unused_registry(pulls: &Pulls) -> Option<Finding> {
    let registry = pulls.configured().filter(|registry| !pulls.uses(&registry.host))?;
    let answers = |source: &&Source| pulls.contact(source).is_ok_and(|contact| contact.working().is_some());
    let source = pulls.sources.iter().filter(|source| pulls.goes_public(source)).find(answers)?;
    let (host, variables) = (&source.host, variables(source));
    let message = msg!(
        "no image is pulled from {registry}: {variables} still leads to the public {host}",
        registry,
        variables,
        host
    );
    let remedy = msg!("# Set the installer's image repositories to {registry}.", registry);
    Some(Finding::risk(Cause::RegistryStillPublic, message, remedy).about(&registry))
}
