//! The roles that checks know. A profile may add others, to give them ports.

pub const CONTROL_PLANE: &str = "control-plane";
pub const WORKER: &str = "worker";
pub const ETCD: &str = "etcd";
pub const BALANCER: &str = "balancer";
pub const REGISTRY: &str = "registry";
/// In the inventory but no part of the cluster: a jump host, or a node being removed. It is not logged in to.
pub const OUTSIDE: &str = "outside";

/// Every host that is logged in to, even one with no role.
pub const ANY: &[&str] = &[];
/// The nodes that run a kubelet and a container runtime, unless `NodePlan::runs_kubelet` says otherwise.
pub const KUBELETS: &[&str] = &[CONTROL_PLANE, WORKER];
/// The nodes that the installer changes.
pub const MEMBERS: &[&str] = &[CONTROL_PLANE, WORKER, ETCD];
pub const MEMBERS_AND_BALANCERS: &[&str] = &[CONTROL_PLANE, WORKER, ETCD, BALANCER];
