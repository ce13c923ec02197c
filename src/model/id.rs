//! The ids of the checks. They lie before the checks themselves, since a fact names the check that explains its absence.

use std::fmt;

macro_rules! ids {
    ($($variant:ident = $text:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Id {
            $($variant,)+
            /// One of a profile's own checks, with its `site.` prefix.
            Site(&'static str),
        }

        impl Id {
            pub fn built_in(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)+
                    _ => None,
                }
            }

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                    Self::Site(id) => id,
                }
            }
        }
    };
}

ids! {
    BundleFiles = "bundle.files",
    BundleImages = "bundle.images",
    BundleOs = "bundle.os",
    ClusterApi = "cluster.api",
    ClusterApiservices = "cluster.apiservices",
    ClusterHelm = "cluster.helm",
    ClusterNodes = "cluster.nodes",
    ClusterStorage = "cluster.storage",
    ControlDisk = "control.disk",
    ControlTools = "control.tools",
    DiskLatency = "disk.latency",
    DiskMounts = "disk.mounts",
    DiskSpace = "disk.space",
    DockerCgroup = "docker.cgroup",
    DockerConfig = "docker.config",
    DockerDaemon = "docker.daemon",
    DockerDriver = "docker.driver",
    DockerFilesystem = "docker.filesystem",
    DownloadFiles = "download.files",
    FleetDrift = "fleet.drift",
    FleetVersion = "fleet.version",
    HostName = "host.name",
    HostResolves = "host.resolves",
    HostUnique = "host.unique",
    InstallConfig = "install.config",
    InstallLeftovers = "install.leftovers",
    InventoryRoles = "inventory.roles",
    InventorySyntax = "inventory.syntax",
    KernelCgroups = "kernel.cgroups",
    KernelLimits = "kernel.limits",
    KernelModules = "kernel.modules",
    KernelSysctl = "kernel.sysctl",
    KernelVersion = "kernel.version",
    LbBackends = "lb.backends",
    LbConfig = "lb.config",
    LbEndpoint = "lb.endpoint",
    LbReachable = "lb.reachable",
    LbVip = "lb.vip",
    NetAddress = "net.address",
    NetCidr = "net.cidr",
    NetDns = "net.dns",
    NetFirewall = "net.firewall",
    NetIptables = "net.iptables",
    NetLatency = "net.latency",
    NetManager = "net.manager",
    NetMtu = "net.mtu",
    NetProxy = "net.proxy",
    NetRoute = "net.route",
    NfsClient = "nfs.client",
    NfsExport = "nfs.export",
    NodeCpu = "node.cpu",
    NodeResources = "node.resources",
    OsAgents = "os.agents",
    OsFiles = "os.files",
    OsInit = "os.init",
    OsPython = "os.python",
    OsSelinux = "os.selinux",
    OsSupported = "os.supported",
    PortFree = "port.free",
    PortReachable = "port.reachable",
    RegistryImages = "registry.images",
    RegistryReachable = "registry.reachable",
    RegistrySandbox = "registry.sandbox",
    RepoConfig = "repo.config",
    RepoGpg = "repo.gpg",
    RepoLock = "repo.lock",
    RepoPackages = "repo.packages",
    RepoReachable = "repo.reachable",
    SshConnect = "ssh.connect",
    SudoLatency = "sudo.latency",
    SudoNoprompt = "sudo.noprompt",
    SudoTty = "sudo.tty",
    SwapActive = "swap.active",
    SwapPersistent = "swap.persistent",
    TimeSkew = "time.skew",
    TimeSync = "time.sync",
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.as_str())
    }
}
