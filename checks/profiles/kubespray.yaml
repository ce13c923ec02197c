format: 1
name: kubespray
description: kubernetes-sigs/kubespray, with its old or new group names.
extends: kubernetes
recognised_by: [kube_control_plane, k8s_cluster, k8s-cluster, calico_rr, calico-rr, kube_network_plugin,
                etcd_member_name]

# As its own ansible.cfg says, which gapcheck reads only when run in kubespray's folder.
login:
  pipelining: true

tree:
  signs: [cluster.yml, roles/download/tasks, roles/kubernetes/preinstall]
  release: galaxy.yml
  playbook: cluster.yml
  roles: [bootstrap-os, bootstrap_os, network_facts, container-engine/*, network_plugin/*, kubernetes/*, etcd,
          etcd_defaults, download, kubespray-defaults, kubespray_defaults]

tasks:
  results:
    cat /etc/os-release:
      {stdout_lines: "{{ ansible_os_release_lines }}", stdout: "{{ ansible_os_release_lines | join('\n') }}"}
    /run/ostree-booted: {stat: {exists: "{{ 'VARIANT_ID=coreos' in ansible_os_release_lines }}"}}
  groups:
    control-plane: [[kube_control_plane], [k8s_cluster]]
    worker: [[kube_node, calico_rr], [k8s_cluster]]
  judged_by:
    divisibleby 2: inventory.roles
    ansible_version.string: control.tools
    "'127.0.0.1' |": control.tools
    It works: control.tools
    ansible_service_mgr: os.init
    ansible_memtotal_mb: node.resources
    ansible_all_ipv4_addresses: net.address
    ansible_kernel: kernel.version
    inventory_hostname is match: host.name
    kube_service_addresses: net.cidr
    kube_pods_subnet: net.cidr
    kube_network_node_prefix: net.cidr
  ansible_from: minimal_ansible_version
  ansible_below: maximal_ansible_version
  python_modules: {ipaddr: netaddr}

supply:
  table: downloads
  without_tree:
    kubeadm: {enabled: true, url: "{{ kubeadm_download_url }}", groups: [k8s_cluster]}
    kubelet: {enabled: true, url: "{{ kubelet_download_url }}", groups: [k8s_cluster]}
    kubectl: {enabled: true, url: "{{ kubectl_download_url }}", groups: [kube_control_plane]}
    cni: {enabled: true, url: "{{ cni_download_url }}", groups: [k8s_cluster]}
    crictl: {enabled: true, url: "{{ crictl_download_url }}", groups: [k8s_cluster]}
    etcd: {enabled: "{{ etcd_deployment_type == 'host' }}", url: "{{ etcd_download_url }}", groups: [etcd]}
    containerd:
      {enabled: "{{ container_manager == 'containerd' }}", url: "{{ containerd_download_url }}", groups: [k8s_cluster]}
    runc: {enabled: "{{ container_manager == 'containerd' }}", url: "{{ runc_download_url }}", groups: [k8s_cluster]}
    nerdctl:
      {enabled: "{{ container_manager == 'containerd' }}", url: "{{ nerdctl_download_url }}", groups: [k8s_cluster]}
    crio: {enabled: "{{ container_manager == 'crio' }}", url: "{{ crio_download_url }}", groups: [k8s_cluster]}
    skopeo: {enabled: "{{ container_manager == 'crio' }}", url: "{{ skopeo_download_url }}", groups: [k8s_cluster]}
    cri_dockerd:
      {enabled: "{{ container_manager == 'docker' }}", url: "{{ cri_dockerd_download_url }}", groups: [k8s_cluster]}
    calicoctl:
      {enabled: "{{ kube_network_plugin == 'calico' }}", url: "{{ calicoctl_download_url }}", groups: [k8s_cluster]}
    calico_crds:
      {enabled: "{{ kube_network_plugin == 'calico' and calico_datastore | default('kdd') == 'kdd' }}",
       url: "{{ calico_crds_download_url }}", groups: [kube_control_plane]}
    ciliumcli:
      {enabled: "{{ kube_network_plugin == 'cilium' }}", url: "{{ ciliumcli_download_url }}", groups: [k8s_cluster]}
    helm:
      {enabled: "{{ helm_enabled | default(false) | bool }}", url: "{{ helm_download_url }}",
       groups: [kube_control_plane]}
  further:
    # kubeadm lists these, and every node pulls them all.
    kube-apiserver:
      {container: true, enabled: true, groups: [k8s_cluster], tag: "{{ _kubernetes_tag }}",
       repo: "{{ kubeadm_image_repo }}/kube-apiserver"}
    kube-controller-manager:
      {container: true, enabled: true, groups: [k8s_cluster], tag: "{{ _kubernetes_tag }}",
       repo: "{{ kubeadm_image_repo }}/kube-controller-manager"}
    kube-scheduler:
      {container: true, enabled: true, groups: [k8s_cluster], tag: "{{ _kubernetes_tag }}",
       repo: "{{ kubeadm_image_repo }}/kube-scheduler"}
    kube-proxy:
      {container: true, enabled: true, groups: [k8s_cluster], tag: "{{ _kubernetes_tag }}",
       repo: "{{ kubeadm_image_repo }}/kube-proxy"}
    etcd-of-kubeadm: {like: etcd, enabled: "{{ etcd_deployment_type == 'kubeadm' }}", groups: [k8s_cluster]}
    etcdctl:
      {like: etcd, if_role: etcdctl_etcdutl, container: false, groups: [kube_control_plane], sha256: "",
       checksum: "sha256:{{ etcd_binary_checksum | regex_replace('^sha256:', '') }}",
       enabled: "{{ etcd_deployment_type == 'kubeadm' and container_manager != 'docker' }}"}
    skopeo: {like: skopeo, groups: [k8s_cluster]}
    helm-for-charts:
      like: helm
      enabled: >-
        {{ kubelet_csr_approver_enabled | default(kubelet_rotate_server_certificates) | default(false) | bool
           or kube_network_plugin == 'custom_cni' and custom_cni_chart_release_name | default('') != '' }}
    # Since Cilium's own program installs it, its chart asks for this image.
    cilium-operator-generic:
      {like: cilium_operator, if_role: validate_inventory, repo: "{{ cilium_operator_image_repo }}-generic"}
    local-path-helper:
      {container: true, later: true, if_role: kubernetes-apps/external_provisioner/local_path_provisioner,
       enabled: "{{ local_path_provisioner_enabled }}", groups: [kube_node],
       repo: "{{ local_path_provisioner_helper_image_repo | default('busybox') }}",
       tag: "{{ local_path_provisioner_helper_image_tag | default('latest') }}"}
    ingress-webhook:
      {container: true, later: true, if_role: kubernetes-apps/ingress_controller/ingress_nginx, groups: [kube_node],
       enabled: "{{ ingress_nginx_enabled and ingress_nginx_webhook_enabled | default(false) }}",
       repo: "{{ ingress_nginx_kube_webhook_certgen_image_repo }}",
       tag: "{{ ingress_nginx_kube_webhook_certgen_image_tag }}"}
    node-feature-discovery:
      {container: true, later: true, if_role: kubernetes-apps/node_feature_discovery, groups: [kube_node],
       enabled: "{{ node_feature_discovery_enabled | default(false) }}",
       repo: "{{ node_feature_discovery_image_repo }}", tag: "{{ node_feature_discovery_image_tag }}"}
  groups:
    k8s_cluster: [k8s-cluster]
    kube_control_plane: [kube-master]
    kube_node: [kube-node]
  address_variables: ["*_download_url", github_url, dl_k8s_io_url, storage_googleapis_url, get_helm_url]
  registries:
    kube_image_repo: "true"
    quay_image_repo: kube_network_plugin in ['calico', 'cilium']
    docker_image_repo: >-
      kube_network_plugin in ['flannel', 'kube-ovn', 'kube-router']
      or 'kube_control_plane' not in group_names and loadbalancer_apiserver_localhost
      | default(loadbalancer_apiserver is not defined)
  fetched_by:
    "{{ download_delegate if download_run_once | default(false) or download_force_cache | default(false) else '' }}"
  cache: "{{ download_cache_dir | default('/tmp/kubespray_cache') }}"
  skips_files: skip_downloads | default(false)
  skips_images: skip_downloads | default(false) or not download_container | default(true)
  never_skipped: [cni, containerd, cri_dockerd, crictl, crio, crun, gvisor_containerd_shim, gvisor_runsc, helm,
                  kata_containers, nerdctl, runc, skopeo, youki]
  packages:
    # Its plays blank these, and so a node's own proxy does not count.
    environment: {}
    proxy:
      http: http_proxy
      https: https_proxy
      sets_yum: &sets_proxy not skip_http_proxy_on_os_packages | default(false) | bool
      sets_apt: *sets_proxy
      depends_on_release: ansible_distribution not in ['CentOS', 'RedHat', 'OracleLinux', 'Fedora']
      kept_by: skip_http_proxy_on_os_packages
    installs:
      ipvs: {when: kube_proxy_mode == 'ipvs' and _in_cluster, rpm: [ipvsadm], deb: [ipvsadm]}
      epel: {when: epel_enabled | default(false) | bool, rpm: [epel-release]}
      docker:
        when: container_manager == 'docker' and _in_cluster
        rpm: &docker [containerd.io, docker-ce-cli, docker-ce]
        deb: *docker
        repository: docker-ce
        removes: [docker, docker-engine, docker.io, podman]
    pins:
      docker-ce: {variable: docker_version}
      docker-ce-cli: {variable: docker_cli_version}
      containerd.io: {variable: docker_containerd_version}
    repositories:
      docker-rhel:
        when: container_manager == 'docker' and _in_cluster and ansible_distribution != 'Fedora'
        id: docker-ce
        file: docker-ce
        variable: docker_rh_repo_base_url
        key: "{{ docker_rh_repo_gpgkey | default('') }}"
        key_variable: docker_rh_repo_gpgkey
        options: {enabled: "0", proxy: "{{ http_proxy | default('') }}"}
      docker-fedora:
        id: docker-ce
        file: docker
        when: container_manager == 'docker' and _in_cluster and ansible_distribution == 'Fedora'
        variable: docker_fedora_repo_base_url
        key: "{{ docker_fedora_repo_gpgkey | default('') }}"
        key_variable: docker_fedora_repo_gpgkey
      docker-ubuntu:
        when: container_manager == 'docker' and _in_cluster and ansible_distribution == 'Ubuntu'
        id: docker-ce
        variable: docker_ubuntu_repo_base_url
        source: deb {{ docker_ubuntu_repo_base_url }} {{ ansible_distribution_release }} stable
        key: "{{ docker_ubuntu_repo_gpgkey | default('https://download.docker.com/linux/ubuntu/gpg') }}"
        key_variable: docker_ubuntu_repo_gpgkey
      docker-debian:
        when: container_manager == 'docker' and _in_cluster and ansible_distribution == 'Debian'
        id: docker-ce
        variable: docker_debian_repo_base_url
        source: deb {{ docker_debian_repo_base_url }} {{ ansible_distribution_release }} stable
        key: "{{ docker_debian_repo_gpgkey | default('https://download.docker.com/linux/debian/gpg') }}"
        key_variable: docker_debian_repo_gpgkey

# With a tree, its own beat these.
defaults:
  _has_tree: "{{ downloads is defined }}"
  _in_cluster: "{{ group_names | intersect(['k8s_cluster', 'k8s-cluster', 'kube-node', 'kube-master']) | length > 0 }}"
  _sysctl_file: "{{ sysctl_file_path | default('/etc/sysctl.d/99-sysctl.conf') }}"
  _pings: "{{ ping_access_ip | default(true) | bool and not ignore_assert_errors | default(false) | bool }}"
  host_architecture: "{{ {'x86_64': 'amd64', 'aarch64': 'arm64', 'armv7l': 'arm'}[ansible_architecture] }}"
  image_arch: "{{ host_architecture }}"
  kube_image_repo: registry.k8s.io
  kubeadm_image_repo: "{{ kube_image_repo }}"
  quay_image_repo: quay.io
  docker_image_repo: docker.io
  download_delegate: "{{ 'localhost' if download_localhost | default(false) else groups['kube_control_plane'][0] }}"
  _kubernetes_tag: "v{{ kube_version | regex_replace('^v', '') }}"
  kubeadm_download_url: "{{ dl_k8s_io_url }}/release/{{ _kubernetes_tag }}/bin/linux/{{ image_arch }}/kubeadm"
  kubelet_download_url: "{{ dl_k8s_io_url }}/release/{{ _kubernetes_tag }}/bin/linux/{{ image_arch }}/kubelet"
  kubectl_download_url: "{{ dl_k8s_io_url }}/release/{{ _kubernetes_tag }}/bin/linux/{{ image_arch }}/kubectl"
  kube_proxy_mode: ipvs
  kube_vip_controlplane_enabled: false
  container_manager: containerd
  etcd_deployment_type: host
  dns_mode: coredns
  resolvconf_mode: host_resolvconf
  cert_management: script
  cloud_provider: ""
  malformed_image_repos: >-
    {% for name in ['kube', 'kubeadm', 'gcr', 'docker', 'quay', 'github']
       if lookup('vars', name ~ '_image_repo', default='') | string is search('://|/$')
    %}{{ name }}_image_repo{{ '' if loop.last else ', ' }}{% endfor %}

settings:
  main_daemon: {default: kubelet}
  node_name: {from: [kube_override_hostname, inventory_hostname]}
  sets_hostname: {default: true}
  # The releases that lack this variable lack the task.
  stops_fapolicyd: {from: [disable_fapolicyd], default: "{{ not _has_tree }}"}
  configures_network_manager: {default: "{{ kube_network_plugin == 'calico' }}"}
  docker_search_domains:
    default: >-
      {% set domain = dns_domain | default(cluster_name) %}{{
      (['default.svc.' ~ domain, 'svc.' ~ domain] + searchdomains | default([])) | join(',')
      if resolvconf_mode == 'docker_dns' and dns_mode != 'none' and container_manager == 'docker' else '' }}
  writes_kubelet_unit: {default: true}
  clears_proxy: {default: true}
  defaults_to_new_kubernetes: {default: true}
  etcd_heartbeat_ms: {default: 250}
  needs_name_server:
    default: >-
      {{ not upstream_dns_servers | default([]) and not disable_host_nameservers | default(false) | bool
         and dns_mode in ['coredns', 'coredns_dual'] }}
  installer_no_proxy:
    default: "{{ no_proxy | default('') if http_proxy | default('') or https_proxy | default('') else '' }}"
  # The releases that lack this variable have kubeadm ignore every error. They write versions with a v.
  ignored_preflights: {default: "{{ ['all'] if _has_tree and kube_version is match('v') else '' }}"}
  bare_commands: {default: [sysctl]}
  started_units: {default: "{{ [container_manager ~ '.service', 'kubelet.service'] if _in_cluster else [] }}"}
  time_zone: {from: [ntp_timezone]}
  reloaded_sysctl_file: {default: "{{ '' if sysctl_ignore_unknown_keys | default(false) | bool else _sysctl_file }}"}
  added_sysctls: {default: "{{ additional_sysctl | default([]) | map(attribute='name') | list }}"}
  # Before main_access_ip, it pinged only an access_ip that was set.
  pings_itself:
    default: >-
      {{ _pings and (true if access_ip is defined else (ipv4_stack is defined) if _has_tree else 'maybe') }}
  interfaces:
    default: >-
      {{ ([kube_vip_interface | default('')] if kube_vip_enabled | default(false) | bool
          and 'kube_control_plane' in group_names else []) | select | list
         + ([flannel_interface] if kube_network_plugin == 'flannel' and flannel_interface is defined
            and flannel_interface is match('[a-z]') else [])
         + ([macvlan_interface | default('eth0')] if kube_network_plugin == 'macvlan' and _in_cluster else []) }}
  dialled_names:
    default: >-
      {{ (ntp_servers | default([]) if ntp_enabled | default(false) | bool
          and ntp_manage_config | default(false) | bool else [])
         + ([kube_oidc_url | default('') if kube_oidc_auth | default(false) | bool else '',
             kube_webhook_token_auth_url | default('') if kube_webhook_token_auth | default(false) | bool else '',
             kube_webhook_authorization_url | default('') if kube_webhook_authorization | default(false) | bool else '']
            | select | list if 'kube_control_plane' in group_names else []) }}
  # Its later releases lack both the variable and the task.
  writes_balancer_name:
    default: >-
      {{ populate_loadbalancer_apiserver_to_hosts_file | default(not _has_tree) | bool
         and ((populate_inventory_to_hosts_file is defined) if _has_tree else 'maybe') }}
  pod_encryption:
    default: >-
      {{ 'wireguard' if kube_network_plugin == 'flannel' and flannel_backend_type | default('') == 'wireguard'
         or kube_network_plugin == 'cilium' and cilium_encryption_enabled | default(false) | bool
            and cilium_encryption_type | default('') == 'wireguard' else '' }}
  node_local_dns: {default: true}
  rewrites_runtime_config: {default: true}
  passes_docker_flags: {default: true}
  # Where the download role pulls nothing, kubeadm and the kubelet do, through the CRI.
  pull_command:
    default: >-
      {% set tool = image_command_tool | default('nerdctl') %}{{
      'crictl pull' if skip_downloads | default(false) | bool or not download_container | default(true) | bool
      else image_pull_command | default(lookup('vars', tool ~ '_image_pull_command', default=tool ~ ' pull')) }}
  control_runtime: {from: [container_manager_on_localhost, container_manager]}
  control_pull_command:
    from: [image_pull_command_on_localhost]
    default: "{{ image_command_tool_on_localhost | default(image_command_tool) | default('nerdctl') }} pull"
  # The releases that read them define nerdctl_extra_flags too.
  ignores_older_mirrors: {default: "{{ image_info_command is defined and nerdctl_extra_flags is not defined }}"}
  ignores_registry_auth:
    default: "{{ containerd_version | default('') | string is match('v?([2-9]|[1-9][0-9])[.]') }}"
  uses_loaded_images:
    default: "{{ not (download_always_pull | default(false) | bool or download_run_once | default(false) | bool) }}"

ports:
  node-local-dns-health:
    {port: 9254, purpose: node-local DNS health, roles: [control-plane, worker], when: {node_local_dns: true},
     moved_by: nodelocaldns_health_port}
  etcd-events-client:
    {port: 2383, purpose: etcd clients for events, roles: [etcd], from: [control-plane, etcd],
     if: etcd_events_cluster_enabled | default(false) | bool}
  etcd-events-peer:
    {port: 2382, purpose: etcd peers for events, roles: [etcd], from: [etcd],
     if: etcd_events_cluster_enabled | default(false) | bool}
  etcd-metrics:
    {moved_by: etcd_metrics_port, purpose: etcd metrics, roles: [etcd], when: {kubeadm_runs_etcd: false}}
  etcd-pod-metrics: {moved_by: etcd_metrics_port}
  kubelet-read-only:
    {moved_by: kube_read_only_port, purpose: the kubelet's read-only port, roles: [control-plane, worker]}
  calico-typha:
    {port: 5473, purpose: Calico Typha, roles: [worker], from: [control-plane, worker], when: {network_plugin: calico},
     if: typha_enabled | default(false) | bool}
  calico-wireguard:
    {port: 51820, protocol: udp, purpose: Calico WireGuard, roles: [control-plane, worker],
     from:
       [control-plane, worker], when: {network_plugin: calico}, if: calico_wireguard_enabled | default(false) | bool}
  metallb-members:
    {port: 7946, moved_by: metallb_memberlist_port, purpose: MetalLB's speakers, roles: [worker], from: [worker],
     if: "metallb_enabled | default(false) | bool and metallb_speaker_enabled | default(true) | bool"}

requirements:
  packages:
    rpm: [conntrack-tools, container-selinux, curl, e2fsprogs, ebtables, iproute, ipset, iptables, libseccomp,
          openssl, rsync, socat, tar, unzip, xfsprogs]
    deb: [apparmor, conntrack, curl, e2fsprogs, ebtables, iproute2, ipset, iptables, libseccomp2, openssl, rsync,
          socat, tar, unzip, xfsprogs]
  disk_gib: {download: 2}
  control_tools: [ansible-playbook]
  control_disk_gib: 1
  # Its releases since 2.28 run on an Ansible that needs this on the nodes.
  advised_python: "3.8"
  refuses_other_distributions: true
  distributions:
    {anolis: null, fedora: "0", flatcar: "0", amzn: "2", uos: "0", uniontech: "0", opensuse-leap: "0",
     opensuse-tumbleweed: "0", clear-linux-os: "0"}
  switches:
    kube_vip_enabled: [kube_vip_controlplane_enabled, kube_vip_services_enabled, kube_vip_arp_enabled,
                       kube_vip_bgp_enabled, kube_vip_lb_enable, kube_vip_address]
    cilium_enable_hubble: [cilium_hubble_install, cilium_enable_hubble_ui, cilium_enable_hubble_metrics]
    typha_enabled: [typha_secure]
    etcd_events_cluster_enabled: [etcd_events_cluster_setup]
    ingress_nginx_enabled: [ingress_nginx_host_network, ingress_nginx_webhook_enabled]
    kube_webhook_token_auth: [kube_webhook_token_auth_url]
    kube_webhook_authorization: [kube_webhook_authorization_url]
    metallb_enabled: [metallb_config, metallb_ip_range]
    kube_oidc_auth: [kube_oidc_url]
    ntp_enabled: [ntp_manage_config, ntp_force_sync_immediately]
  filled_in:
    "*_download_url": true
    "*_image_repo": true
    "*_proxy": true
    files_repo: true
    registry_host: true
    kube_vip_*: "{{ kube_vip_enabled | default(false) }}"
    kube_oidc_*: "{{ kube_oidc_auth | default(false) }}"
    kube_webhook_token_auth_*: "{{ kube_webhook_token_auth | default(false) }}"
    kube_webhook_authorization_*: "{{ kube_webhook_authorization | default(false) }}"
    external_vsphere_*: "{{ external_cloud_provider | default('') == 'vsphere' }}"
    custom_cni_*: "{{ kube_network_plugin == 'custom_cni' }}"
    calico_pool_cidr: "{{ kube_network_plugin == 'calico' }}"
    docker_*_repo_*: "{{ container_manager == 'docker' }}"
    containerd_registr*: "{{ container_manager == 'containerd' }}"
    upstream_dns_servers: true
    supplementary_addresses_in_ssl_keys: true
  edits:
    resolver:
      {path: /etc/resolv.conf, if: "dns_mode != 'none' and resolvconf_mode == 'host_resolvconf' and _in_cluster",
       unless_running: [NetworkManager, systemd-resolve]}
    hosts: {path: /etc/hosts, if: _has_tree and populate_inventory_to_hosts_file | default(false) | bool}
    hosts-of-older-releases: {path: /etc/hosts, if: not _has_tree, warn_only: true}
    users: {path: /etc/passwd, unless_line: "^kube:"}
    passwords: {path: /etc/shadow, unless_line: "^kube:"}
    groups: {path: /etc/group, unless_line: "^kube-cert:"}
    swap: {path: /etc/fstab, if_line: "^[^#]*[[:space:]]swap[[:space:]]"}
    sysctls: {path: "{{ _sysctl_file }}"}
  asserts:
    # Older releases have a name of their own here.
    balancer-name:
      that: >-
        not _has_tree or loadbalancer_apiserver_localhost | default(true) | bool or loadbalancer_apiserver is defined
        or apiserver_loadbalancer_domain_name is defined
      message: loadbalancer_apiserver_localhost is off and no other balancer is named, so the certificate has no name
      remedy: "# Remove loadbalancer_apiserver_localhost, or set loadbalancer_apiserver."
      kind: unasserted
    containerd-template:
      that: >-
        not _has_tree or container_manager != 'containerd' or containerd_version | default('2')
        | string is not match('1[.]')
        or containerd_runc_runtime is undefined or containerd_runc_runtime.engine is defined
      message: for containerd 1.x, kubespray 2.30 stops unless containerd_runc_runtime has the keys engine and root
      remedy: "# Remove containerd_version, or repeat containerd_runc_runtime in the inventory with both keys empty."
      kind: unasserted
      warn_only: true
    old-groups:
      kind: fixed
      that: "'k8s_cluster' in group_names or group_names | intersect(['kube-master', 'kube-node']) | length == 0"
      message: kubespray 2.27 and later leave the hosts of kube-master and kube-node out of k8s_cluster
      remedy: "# Name the groups kube_control_plane, kube_node and k8s_cluster."
      # No earlier release installs a later Kubernetes.
      warn_if: kube_version | default('1.0') | string | regex_replace('^v', '') is version('1.31', '<')
    calico-encapsulation:
      kind: fixed
      that: >-
        kube_network_plugin != 'calico' or calico_ipip_mode | default('Never') == 'Never'
        or calico_vxlan_mode | default('Always') == 'Never'
      message: calico_ipip_mode and calico_vxlan_mode are both on
      remedy: "# Set one of them to Never; calico_vxlan_mode is Always unless it is set."
    calico-retired:
      kind: fixed
      that: kube_network_plugin != 'calico' or (ipip is not defined and ipip_mode is not defined)
      message: kubespray refuses the retired variables ipip and ipip_mode
      remedy: "# Use calico_ipip_mode in their place."
    calico-datastore:
      kind: fixed
      that: >-
        kube_network_plugin != 'calico' or calico_datastore | default('kdd') == 'kdd'
        or not (typha_enabled | default(false) | bool or calico_apiserver_enabled | default(false) | bool)
      message: Calico's Typha and API server need calico_datastore kdd
      remedy: "# Set calico_datastore to kdd."
    strict-arp:
      kind: fixed
      that: >-
        kube_proxy_mode != 'ipvs' or kube_proxy_strict_arp | default(false) | bool
        or not (kube_vip_enabled | default(false) | bool and kube_vip_arp_enabled | default(false) | bool
                or metallb_enabled | default(false) | bool)
      message: kube-vip's ARP mode and MetalLB need kube_proxy_strict_arp in IPVS mode
      remedy: "# Set kube_proxy_strict_arp to true."
    network-plugin:
      kind: skippable
      that: >-
        kube_network_plugin in ['calico', 'flannel', 'cloud', 'cilium', 'cni', 'kube-ovn', 'kube-router', 'macvlan',
                                'custom_cni', 'none', 'weave', 'canal', 'contiv']
      message: kubespray knows no kube_network_plugin "{{ kube_network_plugin }}"
      remedy: "# Use calico, flannel, cilium, kube-ovn, kube-router, macvlan, cloud, cni, custom_cni or none."
    proxy-mode:
      kind: skippable
      that: kube_proxy_mode in ['iptables', 'ipvs', 'nftables']
      message: kubespray knows no kube_proxy_mode "{{ kube_proxy_mode }}"
      remedy: "# Use iptables, ipvs or nftables."
    runtime:
      kind: skippable
      that: container_manager in ['docker', 'crio', 'containerd']
      message: kubespray knows no container_manager "{{ container_manager }}"
      remedy: "# Use containerd, crio or docker."
    etcd-deployment:
      kind: skippable
      that: etcd_deployment_type in ['host', 'docker', 'kubeadm']
      message: kubespray knows no etcd_deployment_type "{{ etcd_deployment_type }}"
      remedy: "# Use host, kubeadm or docker."
    etcd-in-docker:
      kind: skippable
      that: etcd_deployment_type != 'docker' or container_manager == 'docker'
      message: etcd_deployment_type is docker, but container_manager is {{ container_manager }}
      remedy: "# Set etcd_deployment_type to host."
    etcd-group:
      kind: skippable
      that: groups['etcd'] | default([]) | length > 0 or etcd_deployment_type == 'kubeadm' or 'etcd' not in groups
      message: the group etcd is empty
      remedy: "# List the etcd members, or set etcd_deployment_type to kubeadm."
    dns-mode:
      kind: skippable
      that: dns_mode in ['coredns', 'coredns_dual', 'manual', 'none', 'kubedns', 'dnsmasq_kubedns']
      message: kubespray knows no dns_mode "{{ dns_mode }}"
      remedy: "# Use coredns, coredns_dual, manual or none."
    resolvconf-mode:
      kind: skippable
      that: resolvconf_mode in ['docker_dns', 'host_resolvconf', 'none']
      message: kubespray knows no resolvconf_mode "{{ resolvconf_mode }}"
      remedy: "# Use host_resolvconf, docker_dns or none."
    cert-management:
      kind: skippable
      that: cert_management in ['script', 'none', 'vault']
      message: kubespray knows no cert_management "{{ cert_management }}"
      remedy: "# Use script or none."
    external-cloud:
      kind: skippable
      that: >-
        cloud_provider != 'external'
        or external_cloud_provider | default('') in ['hcloud', 'huaweicloud', 'oci', 'openstack', 'vsphere', 'manual']
      message: cloud_provider is external, but external_cloud_provider names no provider that kubespray knows
      remedy: "# Set external_cloud_provider to hcloud, huaweicloud, oci, openstack, vsphere or manual."
    retired-values:
      kind: skippable
      that: >-
        kube_network_plugin not in ['weave', 'canal', 'contiv'] and dns_mode not in ['kubedns', 'dnsmasq_kubedns']
        and cert_management != 'vault' and (cloud_provider or '') in ['', 'external']
      message: only old releases accept this kube_network_plugin, dns_mode, cert_management or cloud_provider
      remedy: "# Compare these variables with inventory/sample of the release that you will run."
      warn_only: true
    retired-variables:
      kind: skippable
      that: kubelet_static_pod_path is not defined and eviction_hard_control_plane is not defined
      message: kubespray 2.31 and later refuse kubelet_static_pod_path and eviction_hard_control_plane
      remedy: "# Remove them from the inventory."
      warn_only: true
    booleans:
      kind: skippable
      that: >-
        [download_run_once | default(false), download_always_pull | default(false), helm_enabled | default(false),
         openstack_lbaas_enabled | default(false)] | select('string') | list | length == 0
      message: download_run_once, download_always_pull, helm_enabled or openstack_lbaas_enabled is text, not a boolean
      remedy: "# Set them in group_vars, without quotes. In an INI file or after -e name=, true is text."
    download-localhost:
      kind: skippable
      that: download_run_once | default(false) | bool or not download_localhost | default(false) | bool
      message: download_localhost is on without download_run_once
      remedy: "# Set download_run_once to true."
    kata:
      kind: skippable
      that: container_manager != 'docker' or not kata_containers_enabled | default(false) | bool
      message: kata_containers_enabled does not work with Docker
      remedy: "# Set container_manager to containerd or crio."
    gvisor:
      kind: skippable
      that: container_manager == 'containerd' or not gvisor_enabled | default(false) | bool
      message: gvisor_enabled needs containerd
      remedy: "# Set container_manager to containerd."
    containerd-version:
      kind: skippable
      that: >-
        container_manager != 'containerd' or containerd_version | default('latest') in ['latest', 'edge', 'stable']
        or containerd_version | string is version('1.3.7', '>=')
      message: containerd_version {{ containerd_version }} is older than 1.3.7
      remedy: "# Remove containerd_version, to get the release's default."
    image-repository:
      kind: unasserted
      that: not malformed_image_repos
      message: "{{ malformed_image_repos }}: an image repository is written as a URL, which no runtime takes"
      remedy: "# Write host:port/folder, with no http:// before it and no slash after it."
    cilium-owner:
      kind: skippable
      that: kube_network_plugin != 'cilium' or kube_owner | default('kube') == 'root'
      message: current releases of kubespray refuse Cilium unless kube_owner is root
      remedy: "# Set kube_owner to root."
      warn_only: true
    external-ca:
      kind: skippable
      that: not (kube_external_ca_mode | default(false) | bool and auto_renew_certificates | default(false) | bool)
      message: auto_renew_certificates cannot work with kube_external_ca_mode
      remedy: "# Set auto_renew_certificates to false."

levels:
  swap: installer-repairs
  os.selinux: installer-repairs
