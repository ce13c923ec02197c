format: 1
name: kubernetes
description: >-
  Any installer. It knows their group names, reads kubespray's variables, and assumes that
  nothing is repaired for you.

roles:
  control-plane: [kube_control_plane, kube-master, kube_master, new-master, control-plane, control_plane,
                  controlplane, master, masters, k8s_master, k8s-master, k8s_masters, k3s_master, server,
                  rke2_servers]
  worker: [kube_node, kube-node, kube_worker, kube-worker, new-worker, worker, workers, node, nodes,
           k8s_node, k8s-node, k8s_nodes, k8s_worker, k8s_workers, k3s_worker, agent, rke2_agents,
           calico_rr, calico-rr]
  etcd: [etcd, new-etcd]
  balancer: [haproxy, lb, ex_lb, ex-lb, loadbalancer, load_balancer]
  registry: [local-registry, registry, harbor]
  service: [nfs, chrony]
  outside: [bastion, del-master, del-worker, del-etcd, del-node]

role_fallbacks:
  etcd: control-plane

derived_groups:
  k8s_cluster: [kube_node, kube_control_plane, calico_rr]

# kubespray reaches every other host through the host of this name, in a group of that name or not.
login:
  jump_host: bastion

# What kubespray's roles define, and inventories use in their own templates.
defaults:
  kube_apiserver_port: 6443
  kube_config_dir: /etc/kubernetes
  kube_service_addresses: 10.233.0.0/18
  kube_pods_subnet: 10.233.64.0/18
  kube_network_plugin: calico
  kube_service_addresses_ipv6: fd85:ee78:d8a6:8607::1000/116
  kube_pods_subnet_ipv6: fd85:ee78:d8a6:8607::1:0000/112
  kube_network_node_prefix_ipv6: 120
  cluster_name: cluster.local

settings:
  # The node
  address: {from: [ip]}
  address_ipv6: {from: [ip6]}
  access_address: {from: [access_ip]}
  node_name: {from: [kube_override_hostname]}
  # As Go spells it, where the installer is told the architecture and does not look.
  architecture: {}
  uses_ansible: {}
  # The program that runs the cluster on a node: kubelet, k3s, rke2 or k0s. Set, another one's is a foreign cluster.
  main_daemon: {}
  control_planes_run_kubelet: {}
  # What becomes of an enabled nm-cloud-setup: refused, or disabled.
  cloud_setup: {}
  # The policy that an enforcing SELinux needs, and whether the installer installs it.
  selinux_package: {}
  brings_selinux_package: {}
  # How far the installer lets a clock be from the control machine's.
  max_clock_gap_s: {}
  # Folders that the installer removes with all that is in them.
  emptied_folders: {}
  # kubespray's groups suggest an installer that renames hosts, but a bare address is nobody's choice of a name.
  sets_hostname:
    from: [override_system_hostname]
    default: >-
      {{ ('kube_control_plane' in groups or 'kube-master' in groups)
         and inventory_hostname is not match('[0-9.]+$|.*:') }}
  writes_hosts_file: {default: false}
  stops_firewall: {default: false}
  stops_fapolicyd: {}
  # True when it tells NetworkManager to leave the network plugin's interfaces alone.
  configures_network_manager: {}
  sets_up_time_sync: {from: [ntp_enabled]}
  python: {from: [ansible_python_interpreter]}
  needs_name_server: {}
  time_servers: {from: [ntp_servers]}
  upstream_dns_servers: {from: [upstream_dns_servers]}
  # The search domains that the installer gives Docker beside the node's own, where it resolves names that way.
  docker_search_domains: {}
  needs_peer_names: {}
  # The no_proxy that the installer gives the nodes, where the user has replaced the one that it works out.
  installer_no_proxy: {}
  # True when its tasks do not inherit the proxy variables of root's environment.
  clears_proxy: {}

  # What the installer's own tasks need of the node
  # Programs that a task calls without a path, and those that it runs without installing them.
  bare_commands: {}
  needed_programs: {}
  # Variables that it reads from root's environment.
  needed_environment: {}
  started_units: {default: [kubelet.service]}
  # True when it writes the kubelet's unit itself, and does not expect kubeadm's drop-in beside it.
  writes_kubelet_unit: {}
  # True when kube-proxy runs the node's iptables, not one from an image.
  runs_nodes_iptables: {default: "{{ 'k3s_cluster' in groups }}"}
  time_zone: {}
  # The file on which it runs sysctl -p, and the keys that the inventory adds to it.
  reloaded_sysctl_file: {}
  added_sysctls: {}
  # true, false, or maybe where only some releases do.
  pings_itself: {}
  # Network interfaces and servers that the inventory names.
  interfaces: {}
  dialled_names: {}

  # The installer's own checks
  uses_kubeadm: {default: "{{ 'k3s_cluster' not in groups and 'rke2_cluster' not in groups }}"}
  # True on a control plane whose etcd is a pod of kubeadm's.
  kubeadm_runs_etcd:
    default: "{{ etcd_deployment_type | default('kubeadm') == 'kubeadm' }}"
  ignored_preflights: {from: [kubeadm_ignore_preflight_errors]}
  skips_asserts: {from: [ignore_assert_errors]}
  allows_any_distribution: {from: [allow_unsupported_distribution_setup]}
  control_plane_memory_mib: {from: [minimal_master_memory_mb]}
  worker_memory_mib: {from: [minimal_node_memory_mb]}

  # The way to the API server
  api_port: {from: [kube_apiserver_port]}
  # Whether a client without a login may read /healthz, /livez, /readyz and /version, and what else it always may.
  api_admits_anonymous: {from: [kube_kubeadm_apiserver_extra_args.anonymous-auth, kube_api_anonymous_auth], default: true}
  api_open_paths: {}
  api_bind_address: {from: [kube_apiserver_bind_address]}
  # True when it is usual to name the first control plane as the endpoint.
  endpoint_may_be_a_node: {}
  api_endpoint: {from: [gapcheck_api_endpoint]}
  balancer_address: {from: [loadbalancer_apiserver.address]}
  balancer_port: {from: [loadbalancer_apiserver.port]}
  balancer_name: {from: [apiserver_loadbalancer_domain_name]}
  # Whether the installer puts that name into /etc/hosts: true, false or maybe. Unset, the name is not judged.
  writes_balancer_name: {}
  # True when the installer sets up HAProxy on the hosts of the balancer role.
  deploys_balancer: {default: false}
  uses_virtual_address:
    default: "{{ kube_vip_enabled | default(false) | bool and kube_vip_controlplane_enabled | default(true) | bool }}"
  virtual_address: {from: [kube_vip_address, loadbalancer_apiserver.address]}
  virtual_address_by_bgp: {from: [kube_vip_bgp_enabled]}
  # A proxy on each node's loopback. Unset, there is one unless another endpoint is named.
  local_balancer: {from: [loadbalancer_apiserver_localhost]}
  local_balancer_port: {from: [loadbalancer_apiserver_port, nginx_kube_apiserver_port]}
  local_balancer_health_port: {from: [loadbalancer_apiserver_healthcheck_port]}
  local_balancer_on_control_planes: {default: false}
  haproxy_config: {default: /etc/haproxy/haproxy.cfg}

  # The container runtime
  runtime: {from: [container_manager], default: containerd}
  # Unset, `runtime` is only a default, and a Docker that is installed is judged too.
  named_runtime: {from: [container_manager, CONTAINER_RUNTIME]}
  # True when the installer brings a containerd of its own, and ignores the node's.
  embeds_runtime: {}
  # Programs beside which the installer stops.
  refused_runtimes: {}
  docker_version: {from: [docker_version]}
  docker_root: {from: [docker_daemon_graph], default: /var/lib/docker}
  docker_storage_options: {from: [docker_storage_options]}
  containerd_root: {from: [containerd_storage_dir], default: /var/lib/containerd}
  containerd_snapshotter: {from: [containerd_snapshotter]}
  kubelet_cgroup_driver: {from: [kubelet_cgroup_driver]}
  # True when the installer writes daemon.json or config.toml itself.
  rewrites_runtime_config: {default: false}
  # True when it gives Docker its settings as flags in a drop-in, and leaves daemon.json as it is.
  passes_docker_flags: {}

  # How the runtime reaches a registry
  insecure_registries: {from: [INSECURE_REG]}
  docker_insecure_registries: {from: [docker_insecure_registries]}
  docker_options: {from: [docker_options]}
  docker_registry_mirrors: {from: [docker_registry_mirrors]}
  containerd_registries_mirrors: {from: [containerd_registries_mirrors]}
  containerd_insecure_registries: {from: [containerd_insecure_registries]}
  containerd_registries: {from: [containerd_registries]}
  containerd_registry_auth: {from: [containerd_registry_auth]}
  # The mirrors and configs, as in k3s's registries.yaml, that take the place of all else that containerd is told.
  registry_tables: {}
  crio_insecure_registries: {from: [crio_insecure_registries]}
  crio_registries: {from: [crio_registries]}
  crio_registry_auth: {from: [crio_registry_auth]}
  # What the installer pulls images with. nerdctl and ctr contact the registry themselves, without config.toml.
  pull_command: {}
  # The same on the control machine, where that pulls for all.
  control_runtime: {}
  control_pull_command: {}
  # True when this release no longer reads containerd_insecure_registries and containerd_registries.
  ignores_older_mirrors: {}
  # True when it leaves containerd_registry_auth out of config.toml.
  ignores_registry_auth: {}
  # True when it does not pull an image that the node holds already.
  uses_loaded_images: {}
  http_proxy: {from: [http_proxy]}
  https_proxy: {from: [https_proxy]}
  no_proxy: {from: [no_proxy]}
  additional_no_proxy: {from: [additional_no_proxy]}

  # Data
  kubelet_root: {from: [kubelet_root_dir], default: /var/lib/kubelet}
  etcd_root: {from: [etcd_data_dir], default: /var/lib/etcd}
  etcd_heartbeat_ms: {from: [etcd_heartbeat_interval], default: 100}
  download_root: {from: [local_release_dir], default: /tmp/releases}
  bin_dir: {from: [bin_dir], default: /usr/local/bin}
  # Further folders from which programs will run. Unset, that of the network plugins.
  program_folders: {}

  # Kubernetes and its network
  kubernetes_version: {from: [kube_version]}
  # True when the installer's current release would take 1.35 or later, with no version named.
  defaults_to_new_kubernetes: {}
  swap_forbidden: {from: [kubelet_fail_swap_on], default: true}
  refuses_cgroup_v1: {from: [kubelet_fail_cgroup_v1]}
  network_plugin: {from: [kube_network_plugin]}
  calico_version: {from: [calico_version, calico_ver]}
  cilium_version: {from: [cilium_version, cilium_ver]}
  # These four are for the firewall request.
  balanced_ports: {}
  node_ports: {from: [kube_apiserver_node_port_range, NODE_PORT_RANGE], default: 30000-32767}
  uses_keepalived: {default: "{{ lb_mode | default('') in ['haproxy', 'keepalived'] and lb_kube_apiserver_ip is defined }}"}
  # Where the network plugin routes by BGP.
  tunnels_by_ipip:
    default: >-
      {{ 'Never' not in [calico_ipip_mode | default(''), CALICO_ENABLE_OVERLAY | default('')]
      and spec.network.calico.ipipMode | default('') != 'Never' }}
  calico_backend:
    from: [calico_network_backend]
    default: "{{ 'vxlan' if calico_ipip_mode | default('Never') == 'Never' and not ipip | default(false) else 'bird' }}"
  flannel_backend: {from: [flannel_backend_type], default: vxlan}
  cilium_tunnel: {from: [cilium_tunnel_mode], default: vxlan}
  pod_encryption: {}
  proxy_mode: {from: [kube_proxy_mode]}
  pod_cidr: {from: [kube_pods_subnet]}
  service_cidr: {from: [kube_service_addresses]}
  node_prefix: {from: [kube_network_node_prefix], default: 24}
  ipv4_stack: {from: [ipv4_stack]}
  ipv6_stack: {from: [ipv6_stack, enable_dual_stack_networks]}
  pod_cidr_ipv6: {from: [kube_pods_subnet_ipv6]}
  service_cidr_ipv6: {from: [kube_service_addresses_ipv6]}
  node_prefix_ipv6: {from: [kube_network_node_prefix_ipv6]}
  node_local_dns: {from: [enable_nodelocaldns]}
  cpu_manager_policy: {from: [kubelet_cpu_manager_policy], default: none}
  max_pods: {from: [kubelet_max_pods], default: 110}

  # What the air gap must provide
  packages: {from: [gapcheck_packages]}
  # The server that the inventory means its files to come from.
  file_server: {from: [files_repo]}
  verifies_downloads: {from: [download_validate_certs], default: true}
  # A file of certificates on the host that fetches.
  download_authority: {from: [https_proxy_cert_file]}
  registry: {from: [gapcheck_registry, registry_host]}
  # True when every node must reach it, whatever the installer pulls from.
  insists_on_registry: {default: "{{ gapcheck_registry | default('', true) != '' }}"}
  # True when the installer starts that registry itself.
  deploys_registry: {default: false}
  # Whether it pushes the images of its bundle there first: true, false, or maybe where no bundle is named.
  pushes_images: {}
  # Folders on the node whose archives are imported at start, and the paths or addresses of those that it puts there.
  image_folders: {}
  image_archives: {}
  images: {from: [gapcheck_images]}
  nfs: {from: [gapcheck_nfs]}
  skip: {from: [gapcheck_skip]}

ports:
  api: {port: api_port, purpose: API server, roles: [control-plane], from: [control-plane, worker, balancer]}
  etcd-client: {port: 2379, purpose: etcd clients, roles: [etcd], from: [control-plane, etcd]}
  etcd-peer: {port: 2380, purpose: etcd peers, roles: [etcd], from: [etcd]}
  etcd-pod-metrics:
    {port: 2381, purpose: etcd metrics, address: 127.0.0.1, roles: [etcd], when: {kubeadm_runs_etcd: true}}
  kubelet: {port: 10250, purpose: kubelet, roles: [control-plane, worker], from: [control-plane]}
  kubelet-health:
    {port: 10248, moved_by: kubelet_healthz_port, purpose: kubelet health,
     roles: [control-plane, worker]}
  proxy-health:
    {port: 10256, moved_by: kube_proxy_healthz_bind_address, purpose: kube-proxy health,
     roles: [control-plane, worker]}
  proxy-metrics:
    {port: 10249, moved_by: kube_proxy_metrics_bind_address, purpose: kube-proxy metrics, address: 127.0.0.1,
     roles: [control-plane, worker], warn_only: true}
  controller-manager: {port: 10257, purpose: controller manager, roles: [control-plane]}
  scheduler: {port: 10259, purpose: scheduler, roles: [control-plane]}
  calico-health:
    {port: 9099, purpose: Calico health, address: 127.0.0.1, roles: [control-plane, worker],
     when: {network_plugin: [calico, canal]}}
  calico-bgp:
    {port: 179, purpose: Calico BGP, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: calico, calico_backend: bird}, moved_by: calico_bgp_listen_port}
  calico-vxlan:
    {port: 4789, protocol: udp, purpose: Calico VXLAN, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: calico, calico_backend: vxlan}, moved_by: calico_vxlan_port}
  flannel-vxlan:
    {port: 8472, protocol: udp, purpose: Flannel VXLAN, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: [flannel, canal], flannel_backend: vxlan}, moved_by: flannel_vxlan_port}
  cilium-vxlan:
    {port: 8472, protocol: udp, purpose: Cilium VXLAN, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: cilium, cilium_tunnel: vxlan}, moved_by: cilium_tunnel_port}
  cilium-health:
    {port: 4240, purpose: Cilium health, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: cilium}}
  geneve:
    {port: 6081, protocol: udp, purpose: Kube-OVN Geneve, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: kube-ovn}}
  kube-router-bgp:
    {port: 179, purpose: kube-router BGP, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: kube-router}}
  weave-control:
    {port: 6783, purpose: Weave control, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: weave}}
  weave-data:
    {port: 6784, protocol: udp, purpose: Weave data, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: weave}}

requirements:
  packages:
    rpm: [conntrack-tools, socat]
    deb: [conntrack, socat]
  leftovers:
    - /etc/kubernetes/manifests/*
  edits:
    units: {path: /etc/systemd/system}
    sysctls: {path: /etc/sysctl.d}
    programs: {path: "{{ bin_dir | default('/usr/local/bin') }}"}
    configuration: {path: /etc/kubernetes, roles: [control-plane, worker]}
    network-configuration: {path: /etc/cni/net.d, roles: [control-plane, worker]}
    network-plugins: {path: /opt/cni/bin, roles: [control-plane, worker]}
  disk_gib: {runtime: 10, kubelet: 2, etcd: 2, download: 1}
  control_tools: []
  memory_mib: {control-plane: 1500, worker: 1024}
  min_kernel: "3.10"
  min_python: "2.7"
  distributions:
    {rhel: "7", centos: "7", rocky: "8", almalinux: "8", ol: "7", anolis: "7", kylin: "4", openeuler: "20.03",
     ubuntu: "16.04", debian: "9"}
  architectures: [x86_64, aarch64]
