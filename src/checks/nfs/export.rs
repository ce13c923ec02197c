use super::answer::{Answer, Export, Lookup, status};
use super::clients::{Admission, Client};
use super::{Share, answer, folders};
use crate::checks::{Check, Judge, Need, Node, placeholder};
use crate::facts::dial;
use crate::facts::dial::{Fault, FaultKind};
use crate::facts::system::os;
use crate::model::{Fact, Id, Missing, Status};
use crate::plan::{role, setting};
use crate::util::humanize::some_of;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::NfsExport,
    title: "The NFS export is open to this node",
    doc: "\
## What it checks
Each node asks the server of `gapcheck_nfs` (`server:/export`) for the path, in the order that `mount.nfs` does. It looks
the path up with NFSv4, and failing that reads NFSv3's export list and looks for itself among the clients. Nothing is
mounted, the server records no mount, and the node needs Python but no NFS tools.

It fails when the server cannot be reached, the path is not exported to this node, or a folder below the export does
not exist. It warns when NFSv4 shows that root cannot write there. With NFSv3 alone, a folder below the export and
clients given by netgroup stay unverified.

## Why it matters
A pod whose volume cannot be mounted stays in ContainerCreating, and the installer waits for it without a word. Often
only one node is left out of the export or shut out by a firewall, so the fault comes and goes with the scheduler.

## How to fix
On the server, add the node to the export in `/etc/exports` and run `exportfs -ra`. Open TCP port 2049 to the nodes;
NFSv3 also needs port 111 and mountd's port.",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&super::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const OPEN_FIREWALL: &str = "#   firewall-cmd --permanent --add-service={nfs,rpc-bind,mountd} && firewall-cmd --reload";

fn judge(node: &Node) -> Fact<Verdict> {
    placeholder::ensure_none(node, setting::NFS)?;
    let Some(share) = node.settings.parsed::<Share>(setting::NFS)? else {
        return Ok(Verdict::not_applicable(super::NOT_CONFIGURED));
    };
    let answer: Answer = dial::answer(node.readings, answer::KEY)?;
    let inquiry = Inquiry { node, share: &share, answer: &answer };
    let verdict = match (&answer.lookup, &answer.exports) {
        (Some(lookup), _) if lookup.status == status::OK => inquiry.found(lookup),
        (_, Some(exports)) => inquiry.listed(exports)?,
        (Some(lookup), None) => inquiry.refused(lookup)?,
        (None, None) => inquiry.unanswered()?,
    };
    // Servers also hide an export from a client that does not come from a reserved port.
    if verdict.status == Status::Fail && !node.readings.root && (answer.lookup.is_some() || answer.exports.is_some()) {
        return Err(inquiry.unprivileged());
    }
    Ok(verdict.evidence(answer.client.map(|address| format!("this node asked from {address}"))))
}

struct Inquiry<'a> {
    node: &'a Node<'a>,
    share: &'a Share,
    answer: &'a Answer,
}

impl Inquiry<'_> {
    fn found(&self, lookup: &Lookup) -> Verdict {
        let Share { server, path } = self.share;
        if !lookup.folder {
            return self.not_a_folder();
        } else if lookup.writable {
            return Verdict::pass(format!("{server} exports {path} to this node, writable (NFSv4)"));
        }
        // NFSv4 shows the folders above an export too, empty and read-only.
        let exports = self.answer.exports.as_deref().unwrap_or_default();
        let is_above_an_export = exports.iter().any(|export| contains(path, &export.path));
        if is_above_an_export && !exports.iter().any(|export| contains(&export.path, path)) {
            return self.not_exported(exports);
        }
        Verdict::risk(
            format!(
                "{server} exports {path} to this node, but root cannot write to it, so no volume can be made there"
            ),
            format!("# On {server}, export {path} with rw,no_root_squash in /etc/exports, then run: exportfs -ra"),
        )
    }

    fn listed(&self, exports: &[Export]) -> Fact<Verdict> {
        let Share { server, path } = self.share;
        let client = Client {
            address: self.answer.client.ok_or_else(|| Missing::because("the node did not tell its own address"))?,
            names: os::hostname(self.node.readings).into_iter().chain([self.node.plan.name.as_str()]).collect(),
            resolved: &self.answer.addresses,
        };
        let covering = exports.iter().filter(|export| contains(&export.path, path));
        let best = covering.map(|export| (client.among(&export.clients), export));
        let Some((admission, export)) = best.max_by_key(|(admission, export)| (*admission, export.path.len())) else {
            return Ok(match &self.answer.lookup {
                Some(lookup) if lookup.status != status::NO_ENTRY || lookup.depth > 0 => {
                    self.refused(lookup)?.evidence([summary(exports)])
                }
                _ => self.not_exported(exports),
            });
        };
        let (root, clients) = (&export.path, some_of(&export.clients, 8));
        let depth = folders(root).len();
        let inside = self.answer.lookup.as_ref().filter(|lookup| lookup.depth >= depth.max(1));
        // These refusals are about the port or the kind of authentication, which NFSv3 would mind as much.
        let holds_for_version_3 =
            |lookup: &&Lookup| matches!(lookup.status, status::NOT_PERMITTED | status::WRONG_SECURITY);
        if let Some(lookup) =
            self.answer.lookup.as_ref().filter(holds_for_version_3).filter(|_| admission != Admission::No)
        {
            return self.refused(lookup);
        }
        Ok(match (admission, inside.map(|lookup| lookup.status)) {
            (Admission::No, _) => Verdict::fail(
                format!("{server} exports {root} only to {clients}, not to this node"),
                self.add_export(root),
            ),
            (_, Some(status::NO_ENTRY)) => Verdict::fail(
                format!("{server} exports {root}, but the folder {path} does not exist in it"),
                format!("# On {server}, run: mkdir -p {}", quote(path)),
            ),
            (_, Some(status::NOT_A_FOLDER)) => self.not_a_folder(),
            (Admission::Unknown, _) => Verdict::unverified(format!(
                "{server} exports {root} to {clients}; only the server can tell whether that includes this node"
            )),
            (Admission::Yes, _) if folders(path).len() > depth => Verdict::unverified(format!(
                "{server} exports {root} to this node (NFSv3); only a mount can tell whether {path} exists in it"
            )),
            (Admission::Yes, _) => Verdict::pass(format!("{server} exports {path} to this node (NFSv3)")),
        })
    }

    /// NFSv4 said no, and NFSv3 offers no other way.
    fn refused(&self, lookup: &Lookup) -> Fact<Verdict> {
        let Share { server, path } = self.share;
        let verdict = match lookup.status {
            status::NO_ENTRY => {
                let reached = folders(path).into_iter().take(lookup.depth + 1).collect::<Vec<_>>().join("/");
                let remedy = format!(
                    "{}\n# The folder must exist. Below an export with fsid=0, NFSv4 paths start from that export.",
                    self.add_export(path)
                );
                Verdict::fail(format!("{server} does not export {path} to this node, or it does not exist"), remedy)
                    .evidence([format!("NFSv4 finds no /{reached}")])
            }
            status::NOT_PERMITTED | status::NO_ACCESS => self.denied(),
            status::NOT_A_FOLDER => self.not_a_folder(),
            status::WRONG_SECURITY => {
                Verdict::unverified(format!("{server} wants Kerberos or TLS for {path}, which gapcheck cannot try"))
            }
            status::SYMBOLIC_LINK => {
                Verdict::unverified(format!("{path} on {server} leads through a symbolic link, which is not followed"))
            }
            other => return Err(Missing::because(format!("{server} answers NFSv4 error {other} for {path}"))),
        };
        Ok(verdict.evidence(self.version_3_trouble()))
    }

    fn unanswered(&self) -> Fact<Verdict> {
        let server = &self.share.server;
        let fault = self.answer.version_4_fault.as_ref();
        let fault = fault.ok_or_else(|| Missing::because("the node's reply about NFS is empty"))?;
        let start = format!(
            "# If other nodes pass, look at this one's firewall and routes.\n\
             # Otherwise, on {server}, start the server and let the nodes in:\n#   systemctl enable --now nfs-server\n{OPEN_FIREWALL}"
        );
        Ok(match (fault.kind, self.version_3_trouble()) {
            (FaultKind::Unresolved, _) => Verdict::fail(
                format!("the NFS server {}", fault.of(server).english()),
                dial::add_to_hosts(server).english(),
            ),
            (FaultKind::Denied, _) if !self.node.readings.root => return Err(self.unprivileged()),
            (FaultKind::Denied, _) => self.denied(),
            (FaultKind::NotOffered, Some(trouble)) => {
                Verdict::fail(format!("{server} does not offer NFSv4, and {trouble}"), start)
            }
            (_, trouble) => {
                Verdict::fail(format!("the NFS server {}", rpc_trouble(fault, server, 2049)), start).evidence(trouble)
            }
        })
    }

    fn version_3_trouble(&self) -> Option<String> {
        let (fault, step) = self.answer.version_3_fault.as_ref().zip(self.answer.step.as_ref())?;
        Some(match fault.kind {
            FaultKind::NotOffered => format!("no {} for NFSv3 is running", step.service),
            _ => format!("NFSv3's {} at {}", step.service, rpc_trouble(fault, &self.share.server, step.port)),
        })
    }

    fn not_exported(&self, exports: &[Export]) -> Verdict {
        let Share { server, path } = self.share;
        Verdict::fail(format!("{server} does not export {path} to this node"), self.add_export(path))
            .evidence([summary(exports)])
    }

    fn denied(&self) -> Verdict {
        let Share { server, path } = self.share;
        let remedy = format!("{}\n# Behind NAT, the export also needs the option insecure.", self.add_export(path));
        Verdict::fail(format!("{server} denies this node access to {path}"), remedy)
    }

    fn not_a_folder(&self) -> Verdict {
        let Share { server, path } = self.share;
        let variable = self.node.fleet.plan.variable_for(setting::NFS);
        Verdict::fail(format!("{path} on {server} is not a folder"), format!("# Set {variable} to an exported folder."))
    }

    fn unprivileged(&self) -> Missing {
        self.node.readings.denied("cannot ask the NFS server from a reserved port")
    }

    /// Names the subnet rather than the node, so that one remedy serves all the nodes that are left out.
    fn add_export(&self, path: &str) -> String {
        let network = crate::facts::system::network::Network::read(self.node.readings).ok();
        let client = self.answer.client.map_or("NODE-ADDRESS".into(), |address| {
            let subnet = network.as_ref().and_then(|network| network.subnet_of(address));
            subnet.map_or(address.to_string(), |route| route.destination.to_string())
        });
        format!(
            "# On {}, put this line in /etc/exports, then run: exportfs -ra\n#   {path} {client}(rw,sync,no_subtree_check,no_root_squash)",
            self.share.server
        )
    }
}

fn summary(exports: &[Export]) -> String {
    match exports {
        [] => "its export list is empty".to_owned(),
        _ => format!("it lists {}", some_of(exports.iter().map(|export| &export.path), 10)),
    }
}

fn rpc_trouble(fault: &Fault, server: &str, port: u16) -> String {
    let place = if server.contains(':') { format!("[{server}]:{port}") } else { format!("{server}:{port}") };
    match fault.kind {
        FaultKind::NotRpc => format!("{place} answers, but not as NFS does"),
        FaultKind::Denied => format!("{place} denies this node access"),
        _ => fault.of(&place).english(),
    }
}

fn contains(outer: &str, inner: &str) -> bool {
    folders(inner).starts_with(&folders(outer))
}
