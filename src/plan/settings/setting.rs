//! The settings that the code reads, with their types. `checks/profiles/kubernetes.yaml` says what each means and
//! which of an installer's variables it comes from.

use serde_json::Value;

use super::{Certainty, Setting};

macro_rules! settings {
    ($($constant:ident: $kind:ty = $name:literal;)+) => {
        $(pub const $constant: Setting<$kind> = Setting::new($name);)+

        #[test]
        fn the_default_profile_has_every_setting() {
            let profile = crate::plan::profile::Profile::sample();
            $(assert!(profile.settings.contains_key($name), $name);)+
        }
    };
}

settings! {
    ADDRESS: String = "address";
    ADDRESS_IPV6: String = "address_ipv6";
    ACCESS_ADDRESS: String = "access_address";
    NODE_NAME: String = "node_name";
    SETS_HOSTNAME: bool = "sets_hostname";
    WRITES_HOSTS_FILE: bool = "writes_hosts_file";
    STOPS_FIREWALL: bool = "stops_firewall";
    STOPS_FAPOLICYD: bool = "stops_fapolicyd";
    CONFIGURES_NETWORK_MANAGER: bool = "configures_network_manager";
    SETS_UP_TIME_SYNC: bool = "sets_up_time_sync";
    PYTHON: String = "python";
    NEEDS_NAME_SERVER: bool = "needs_name_server";
    BALANCED_PORTS: Vec<String> = "balanced_ports";
    TIME_SERVERS: Vec<String> = "time_servers";
    UPSTREAM_DNS_SERVERS: Vec<String> = "upstream_dns_servers";
    DOCKER_SEARCH_DOMAINS: Vec<String> = "docker_search_domains";
    NEEDS_PEER_NAMES: bool = "needs_peer_names";
    INSTALLER_NO_PROXY: Vec<String> = "installer_no_proxy";
    CLEARS_PROXY: bool = "clears_proxy";
    BARE_COMMANDS: Vec<String> = "bare_commands";
    NEEDED_PROGRAMS: Vec<String> = "needed_programs";
    NEEDED_ENVIRONMENT: Vec<String> = "needed_environment";
    STARTED_UNITS: Vec<String> = "started_units";
    WRITES_KUBELET_UNIT: bool = "writes_kubelet_unit";
    RUNS_NODES_IPTABLES: bool = "runs_nodes_iptables";
    TIME_ZONE: String = "time_zone";
    RELOADED_SYSCTL_FILE: String = "reloaded_sysctl_file";
    ADDED_SYSCTLS: Vec<String> = "added_sysctls";
    PINGS_ITSELF: Certainty = "pings_itself";
    INTERFACES: Vec<String> = "interfaces";
    DIALLED_NAMES: Vec<String> = "dialled_names";
    USES_KUBEADM: bool = "uses_kubeadm";
    KUBEADM_RUNS_ETCD: bool = "kubeadm_runs_etcd";
    IGNORED_PREFLIGHTS: Vec<String> = "ignored_preflights";
    SKIPS_ASSERTS: bool = "skips_asserts";
    ALLOWS_ANY_DISTRIBUTION: bool = "allows_any_distribution";
    CONTROL_PLANE_MEMORY_MIB: u64 = "control_plane_memory_mib";
    WORKER_MEMORY_MIB: u64 = "worker_memory_mib";
    API_PORT: u16 = "api_port";
    API_BIND_ADDRESS: String = "api_bind_address";
    API_ENDPOINT: String = "api_endpoint";
    USES_KEEPALIVED: bool = "uses_keepalived";
    BALANCER_ADDRESS: String = "balancer_address";
    BALANCER_PORT: String = "balancer_port";
    BALANCER_NAME: String = "balancer_name";
    WRITES_BALANCER_NAME: Certainty = "writes_balancer_name";
    DEPLOYS_BALANCER: bool = "deploys_balancer";
    USES_VIRTUAL_ADDRESS: bool = "uses_virtual_address";
    VIRTUAL_ADDRESS: String = "virtual_address";
    VIRTUAL_ADDRESS_BY_BGP: bool = "virtual_address_by_bgp";
    LOCAL_BALANCER: bool = "local_balancer";
    LOCAL_BALANCER_PORT: u16 = "local_balancer_port";
    LOCAL_BALANCER_HEALTH_PORT: u16 = "local_balancer_health_port";
    LOCAL_BALANCER_ON_CONTROL_PLANES: bool = "local_balancer_on_control_planes";
    API_ADMITS_ANONYMOUS: bool = "api_admits_anonymous";
    API_OPEN_PATHS: Vec<String> = "api_open_paths";
    HAPROXY_CONFIG: String = "haproxy_config";
    RUNTIME: String = "runtime";
    NAMED_RUNTIME: String = "named_runtime";
    DOCKER_VERSION: String = "docker_version";
    DOCKER_ROOT: String = "docker_root";
    DOCKER_STORAGE_OPTIONS: String = "docker_storage_options";
    CONTAINERD_ROOT: String = "containerd_root";
    CONTAINERD_SNAPSHOTTER: String = "containerd_snapshotter";
    KUBELET_CGROUP_DRIVER: String = "kubelet_cgroup_driver";
    REWRITES_RUNTIME_CONFIG: bool = "rewrites_runtime_config";
    PASSES_DOCKER_FLAGS: bool = "passes_docker_flags";
    INSECURE_REGISTRIES: Value = "insecure_registries";
    DOCKER_INSECURE_REGISTRIES: Vec<String> = "docker_insecure_registries";
    DOCKER_OPTIONS: String = "docker_options";
    DOCKER_REGISTRY_MIRRORS: Vec<String> = "docker_registry_mirrors";
    CONTAINERD_REGISTRIES_MIRRORS: Value = "containerd_registries_mirrors";
    CONTAINERD_INSECURE_REGISTRIES: Value = "containerd_insecure_registries";
    CONTAINERD_REGISTRIES: Value = "containerd_registries";
    CONTAINERD_REGISTRY_AUTH: Value = "containerd_registry_auth";
    CRIO_INSECURE_REGISTRIES: Vec<String> = "crio_insecure_registries";
    CRIO_REGISTRIES: Value = "crio_registries";
    CRIO_REGISTRY_AUTH: Value = "crio_registry_auth";
    PULL_COMMAND: String = "pull_command";
    CONTROL_RUNTIME: String = "control_runtime";
    CONTROL_PULL_COMMAND: String = "control_pull_command";
    IGNORES_OLDER_MIRRORS: bool = "ignores_older_mirrors";
    IGNORES_REGISTRY_AUTH: bool = "ignores_registry_auth";
    USES_LOADED_IMAGES: bool = "uses_loaded_images";
    HTTP_PROXY: String = "http_proxy";
    HTTPS_PROXY: String = "https_proxy";
    NO_PROXY: Vec<String> = "no_proxy";
    ADDITIONAL_NO_PROXY: Vec<String> = "additional_no_proxy";
    KUBELET_ROOT: String = "kubelet_root";
    ETCD_ROOT: String = "etcd_root";
    DOWNLOAD_ROOT: String = "download_root";
    ETCD_HEARTBEAT_MS: u64 = "etcd_heartbeat_ms";
    BIN_DIR: String = "bin_dir";
    KUBERNETES_VERSION: String = "kubernetes_version";
    DEFAULTS_TO_NEW_KUBERNETES: bool = "defaults_to_new_kubernetes";
    SWAP_FORBIDDEN: bool = "swap_forbidden";
    REFUSES_CGROUP_V1: bool = "refuses_cgroup_v1";
    NETWORK_PLUGIN: String = "network_plugin";
    CALICO_VERSION: String = "calico_version";
    CILIUM_VERSION: String = "cilium_version";
    CALICO_BACKEND: String = "calico_backend";
    FLANNEL_BACKEND: String = "flannel_backend";
    CILIUM_TUNNEL: String = "cilium_tunnel";
    TUNNELS_BY_IPIP: bool = "tunnels_by_ipip";
    NODE_PORTS: String = "node_ports";
    POD_ENCRYPTION: String = "pod_encryption";
    PROXY_MODE: String = "proxy_mode";
    POD_CIDR: Vec<String> = "pod_cidr";
    SERVICE_CIDR: Vec<String> = "service_cidr";
    NODE_PREFIX: u8 = "node_prefix";
    IPV4_STACK: bool = "ipv4_stack";
    IPV6_STACK: bool = "ipv6_stack";
    POD_CIDR_IPV6: Vec<String> = "pod_cidr_ipv6";
    SERVICE_CIDR_IPV6: Vec<String> = "service_cidr_ipv6";
    NODE_PREFIX_IPV6: u8 = "node_prefix_ipv6";
    NODE_LOCAL_DNS: bool = "node_local_dns";
    CPU_MANAGER_POLICY: String = "cpu_manager_policy";
    MAX_PODS: u64 = "max_pods";
    PACKAGES: Vec<String> = "packages";
    FILE_SERVER: String = "file_server";
    VERIFIES_DOWNLOADS: bool = "verifies_downloads";
    DOWNLOAD_AUTHORITY: String = "download_authority";
    REGISTRY: String = "registry";
    INSISTS_ON_REGISTRY: bool = "insists_on_registry";
    DEPLOYS_REGISTRY: bool = "deploys_registry";
    IMAGES: Vec<String> = "images";
    NFS: String = "nfs";
    USES_ANSIBLE: bool = "uses_ansible";
    ARCHITECTURE: String = "architecture";
    MAIN_DAEMON: String = "main_daemon";
    CONTROL_PLANES_RUN_KUBELET: bool = "control_planes_run_kubelet";
    CLOUD_SETUP: String = "cloud_setup";
    SELINUX_PACKAGE: String = "selinux_package";
    BRINGS_SELINUX_PACKAGE: bool = "brings_selinux_package";
    MAX_CLOCK_GAP_S: u64 = "max_clock_gap_s";
    EMPTIED_FOLDERS: Vec<String> = "emptied_folders";
    PROGRAM_FOLDERS: Vec<String> = "program_folders";
    ENDPOINT_MAY_BE_A_NODE: bool = "endpoint_may_be_a_node";
    EMBEDS_RUNTIME: bool = "embeds_runtime";
    REFUSED_RUNTIMES: Vec<String> = "refused_runtimes";
    REGISTRY_TABLES: Value = "registry_tables";
    PUSHES_IMAGES: Certainty = "pushes_images";
    IMAGE_FOLDERS: Vec<String> = "image_folders";
    IMAGE_ARCHIVES: Vec<String> = "image_archives";
    SKIP: Vec<String> = "skip";
}
