use crate::checks::{Check, Judge, Need, Node, placeholder};
use crate::facts::dial::{self, Fault, FaultKind};
use crate::facts::nfs::answer::{Answer, Export, Lookup, Step, status};
use crate::facts::nfs::clients::{Admission, Client};
use crate::facts::nfs::{self, Share, contains, folders};
use crate::facts::system::network::Network;
use crate::facts::system::os;
use crate::model::{Fact, Finding, Grade, Id, Message, Missing, causes, msg};
use crate::plan::endpoint::HostPort;
use crate::plan::{role, setting};
use crate::util::shell::quote;

causes!(
    NfsServerUnresolved,
    NfsServerUnreachable,
    NfsPathNotExported,
    NfsNodeNotAdmitted,
    NfsFolderMissing,
    NfsPathNotFolder,
    NfsExportReadOnly,
    NfsAdmissionUnknown,
    NfsFolderUnknown,
    NfsSecurityUnsupported,
);

pub const CHECK: Check = Check {
    id: Id::NfsExport,
    title: "The NFS export is open to this node",
    doc: "\
## What it checks
Each node asks the server of `gapcheck_nfs` (`server:/export`) for the path, in the order that `mount.nfs` does. It
looks the path up with NFSv4, and failing that reads NFSv3's export list and looks for itself among the clients. Nothing
is mounted, the server records no mount, and the node needs Python but no NFS tools.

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
    needs: &[Need::Fact(&nfs::SERVER_PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Finding> {
    placeholder::ensure_none(node, setting::NFS)?;
    let Some(share) = node.settings.parsed::<Share>(setting::NFS)? else {
        return Ok(super::not_configured(node));
    };
    let answer = nfs::answer(node.readings)?;
    let reply = ServerReply { node, share: &share, answer: &answer };
    let finding = match (&answer.lookup, &answer.exports) {
        (Some(lookup), _) if lookup.status == status::OK => reply.found(lookup),
        (_, Some(exports)) => reply.listed(exports)?,
        (Some(lookup), None) => reply.refused(lookup)?,
        (None, None) => reply.unanswered()?,
    };
    // Servers also hide an export from a client that does not come from a reserved port.
    if finding.grade == Grade::Fail && !node.readings.root && (answer.lookup.is_some() || answer.exports.is_some()) {
        return Err(reply.unprivileged());
    }
    Ok(finding
        .about(format!("{}:{}", share.server, share.path))
        .evidence(answer.client.map(|address| msg!("this node asked from {address}", address))))
}

/// What the server told one node about one share.
struct ServerReply<'a> {
    node: &'a Node<'a>,
    share: &'a Share,
    answer: &'a Answer,
}

impl ServerReply<'_> {
    fn found(&self, lookup: &Lookup) -> Finding {
        let Share { server, path } = self.share;
        if !lookup.folder {
            return self.not_a_folder();
        } else if lookup.writable {
            return Finding::pass(msg!("{server} exports {path} to this node, writable (NFSv4)", server, path));
        }
        // NFSv4 shows the folders above an export too, empty and read-only.
        let exports = self.answer.exports.as_deref().unwrap_or_default();
        let is_above_an_export = exports.iter().any(|export| contains(path, &export.path));
        if is_above_an_export && !exports.iter().any(|export| contains(&export.path, path)) {
            return self.not_exported(exports);
        }
        Finding::risk(
            Cause::NfsExportReadOnly,
            msg!(
                "{server} exports {path} to this node, but root cannot write to it, so no volume can be made there",
                server,
                path
            ),
            msg!(
                "# On {server}, export {path} with rw,no_root_squash in /etc/exports, then run: exportfs -ra\n\
                 # That makes root on each listed host root of these files, so list only the nodes.",
                server,
                path
            ),
        )
    }

    fn listed(&self, exports: &[Export]) -> Fact<Finding> {
        let Share { server, path } = self.share;
        let client = Client {
            address: self.answer.client.ok_or_else(|| Missing::new(msg!("the node did not tell its own address")))?,
            names: os::hostname(self.node.readings).into_iter().chain([self.node.plan.name.as_str()]).collect(),
            resolved: &self.answer.addresses,
        };
        let lookup = self.answer.lookup.as_ref();
        let covering = exports.iter().filter(|export| contains(&export.path, path));
        let best = covering.map(|export| (client.among(&export.clients), export));
        let Some((admission, export)) = best.max_by_key(|(admission, export)| (*admission, export.path.len())) else {
            return Ok(match lookup.filter(|lookup| lookup.status != status::NO_ENTRY || lookup.depth > 0) {
                Some(lookup) => self.refused(lookup)?.evidence([summary(exports)]),
                None => self.not_exported(exports),
            });
        };
        // These refusals are about the port or the kind of authentication, which NFSv3 would mind as much.
        let refusal = lookup.filter(|lookup| matches!(lookup.status, status::NOT_PERMITTED | status::WRONG_SECURITY));
        if let Some(lookup) = refusal.filter(|_| admission != Admission::No) {
            return self.refused(lookup);
        }
        let (root, clients) = (&export.path, Message::some_of(&export.clients, 8));
        let depth = folders(root).len();
        let status_inside = lookup.filter(|lookup| lookup.depth >= depth.max(1)).map(|lookup| lookup.status);
        Ok(match (admission, status_inside) {
            (Admission::No, _) => {
                let message =
                    msg!("{server} exports {root} only to {clients}, not to this node", server, root, clients);
                Finding::fail(Cause::NfsNodeNotAdmitted, message, self.add_export(root))
            }
            (_, Some(status::NO_ENTRY)) => Finding::fail(
                Cause::NfsFolderMissing,
                msg!("{server} exports {root}, but the folder {path} does not exist in it", server, root, path),
                msg!("# On {server}, run: mkdir -p {path}", server, path = quote(path)),
            ),
            (_, Some(status::NOT_A_FOLDER)) => self.not_a_folder(),
            (Admission::Unknown, _) => Finding::unverified(
                Cause::NfsAdmissionUnknown,
                msg!(
                    "{server} exports {root} to {clients}; only the server can tell whether that includes this node",
                    server,
                    root,
                    clients
                ),
            ),
            (Admission::Yes, _) if folders(path).len() > depth => Finding::unverified(
                Cause::NfsFolderUnknown,
                msg!(
                    "{server} exports {root} to this node (NFSv3); only a mount can tell whether {path} exists in it",
                    server,
                    root,
                    path
                ),
            ),
            (Admission::Yes, _) => Finding::pass(msg!("{server} exports {path} to this node (NFSv3)", server, path)),
        })
    }

    /// NFSv4 said no, and NFSv3 offers no other way.
    fn refused(&self, lookup: &Lookup) -> Fact<Finding> {
        let Share { server, path } = self.share;
        let finding = match lookup.status {
            status::NO_ENTRY => {
                let reached = folders(path).into_iter().take(lookup.depth + 1).collect::<Vec<_>>().join("/");
                let message = msg!("{server} does not export {path} to this node, or it does not exist", server, path);
                let hint =
                    msg!("# The folder must exist. Below an export with fsid=0, NFSv4 paths start from that export.");
                Finding::fail(Cause::NfsPathNotExported, message, Message::join([self.add_export(path), hint], "\n"))
                    .evidence([msg!("NFSv4 finds no /{reached}", reached)])
            }
            status::NOT_PERMITTED | status::NO_ACCESS => self.denied(),
            status::NOT_A_FOLDER => self.not_a_folder(),
            status::WRONG_SECURITY => Finding::unverified(
                Cause::NfsSecurityUnsupported,
                msg!("{server} wants Kerberos or TLS for {path}, which gapcheck cannot try", server, path),
            ),
            status::SYMBOLIC_LINK => Finding::unverified(
                Cause::NfsFolderUnknown,
                msg!("{path} on {server} leads through a symbolic link, which is not followed", server, path),
            ),
            code => {
                return Err(Missing::new(msg!("{server} answers NFSv4 error {code} for {path}", server, code, path)));
            }
        };
        Ok(finding.evidence(self.version_3_fault()))
    }

    fn unanswered(&self) -> Fact<Finding> {
        let server = &self.share.server;
        let fault = self.answer.version_4_fault.as_ref();
        let fault = fault.ok_or_else(|| Missing::new(msg!("the node's reply about NFS is empty")))?;
        let start = msg!(
            "# If other nodes pass, look at this one's firewall and routes.\n\
             # Otherwise, on {server}, start the server and let the nodes in:\n\
             #   systemctl enable --now nfs-server\n#   {command}",
            server,
            command = "firewall-cmd --permanent --add-service={nfs,rpc-bind,mountd} && firewall-cmd --reload"
        );
        let named = |address: &str| msg!("the NFS server {address}", address);
        Ok(match (fault.kind, self.version_3_fault()) {
            (FaultKind::Unresolved, _) => {
                Finding::fail(Cause::NfsServerUnresolved, fault.of(named(server)), dial::add_to_hosts(server))
            }
            (FaultKind::Denied, _) if !self.node.readings.root => return Err(self.unprivileged()),
            (FaultKind::Denied, _) => self.denied(),
            (FaultKind::NotOffered, Some(version_3)) => {
                let message = msg!("{server} does not offer NFSv4, and {version_3}", server, version_3);
                Finding::fail(Cause::NfsServerUnreachable, message, start)
            }
            (_, version_3) => {
                let message = rpc_fault(fault, named(&self.address(2049)));
                Finding::fail(Cause::NfsServerUnreachable, message, start).evidence(version_3)
            }
        })
    }

    fn version_3_fault(&self) -> Option<Message> {
        let (fault, Step { service, port }) = self.answer.version_3_fault.as_ref().zip(self.answer.step.as_ref())?;
        Some(match fault.kind {
            FaultKind::NotOffered => msg!("no {service} for NFSv3 is running", service),
            _ => rpc_fault(fault, msg!("NFSv3's {service} at {address}", service, address = self.address(*port))),
        })
    }

    fn address(&self, port: u16) -> String {
        HostPort { host: self.share.server.clone(), port }.to_string()
    }

    fn not_exported(&self, exports: &[Export]) -> Finding {
        let Share { server, path } = self.share;
        let message = msg!("{server} does not export {path} to this node", server, path);
        Finding::fail(Cause::NfsPathNotExported, message, self.add_export(path)).evidence([summary(exports)])
    }

    fn denied(&self) -> Finding {
        let Share { server, path } = self.share;
        let remedy = [self.add_export(path), msg!("# Behind NAT, the export also needs the option insecure.")];
        let message = msg!("{server} denies this node access to {path}", server, path);
        Finding::fail(Cause::NfsNodeNotAdmitted, message, Message::join(remedy, "\n"))
    }

    fn not_a_folder(&self) -> Finding {
        let Share { server, path } = self.share;
        let variable = self.node.fleet.plan.variable_for(setting::NFS);
        let remedy = msg!("# Set {variable} to an exported folder.", variable);
        Finding::fail(Cause::NfsPathNotFolder, msg!("{path} on {server} is not a folder", path, server), remedy)
    }

    fn unprivileged(&self) -> Missing {
        self.node.readings.denied(msg!("cannot ask the NFS server from a reserved port"))
    }

    /// Names the subnet rather than the node, so that one remedy serves all the nodes that are left out.
    fn add_export(&self, path: &str) -> Message {
        let network = Network::read(self.node.readings).ok();
        let client = self.answer.client.map_or("NODE-ADDRESS".into(), |address| {
            let subnet = network.as_ref().and_then(|network| network.subnet_of(address));
            subnet.map_or(address.to_string(), |route| route.destination.to_string())
        });
        let (server, line) = (&self.share.server, format!("{path} {client}(rw,sync,no_subtree_check,no_root_squash)"));
        msg!(
            "# On {server}, put this line in /etc/exports, then run: exportfs -ra\n#   {line}\n\
             # no_root_squash makes root on any host at {client} root of these files.\n\
             # If that is more than the nodes, list each node instead.",
            server,
            line,
            client
        )
    }
}

fn summary(exports: &[Export]) -> Message {
    match exports {
        [] => msg!("its export list is empty"),
        _ => msg!("it lists {paths}", paths = Message::some_of(exports.iter().map(|export| &export.path), 10)),
    }
}

fn rpc_fault(fault: &Fault, service: Message) -> Message {
    match fault.kind {
        FaultKind::NotRpc => msg!("{service} answers, but not as NFS does", service),
        FaultKind::Denied => msg!("{service} denies this node access", service),
        _ => fault.of(service),
    }
}
