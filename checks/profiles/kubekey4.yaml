format: 1
name: kubekey4
description: KubeKey 4, with its Inventory and Config.
extends: base-own-file
selected_by: ["file:kubekey4"]

roles:
  control-plane: [kube_control_plane]
  worker: [kube_worker]
  registry: [image_registry]
  service: [nfs]
role_conditions:
  etcd: "('kube_control_plane' if _etcd == 'internal' else 'etcd') in group_names"

defaults:
  _etcd: "{{ etcd.deployment_type | default('external') }}"
  _version: "{{ kubernetes.kube_version | default('') }}"
  _minor: "{{ (_version.split('.') + ['0', '0'])[1] | int }}"
  _runtime: "{{ cri.container_manager | default('containerd') }}"
  _plugin: "{{ cni.type | default('calico') }}"
  _pods: "{{ cni.pod_cidr | default('10.233.64.0/18') }}"
  _services: "{{ cni.service_cidr | default('10.233.0.0/18') }}"
  _balancer: "{{ kubernetes.control_plane_endpoint.type | default('local') }}"
  _endpoint: "{{ kubernetes.control_plane_endpoint.local.address | default('') }}"
  _own_addresses: >-
    {{ groups['kube_control_plane'] | default([]) | map('extract', hostvars)
       | map(attribute='internal_ipv4', default='') | list + ['127.0.0.1'] }}
  _virtual: "{{ kubernetes.control_plane_endpoint.kube_vip.address | default('') }}"
  _registry_hosts: "{{ groups['image_registry'] | default([]) }}"
  _deploys_registry: "{{ image_registry.type is defined and _registry_hosts | length > 0 }}"
  _registry: >-
    {{ image_registry.auth.registry | default(image_registry.ha_vip)
       | default(hostvars[_registry_hosts[0]].internal_ipv4 | default('') if _deploys_registry else '') }}
  _registry_host: "{{ _registry.split('/')[0] }}"
  _is_plain: "{{ image_registry.auth.plain_http | default(false) | bool }}"
  _insecure: "{{ cri.registry.insecure_registries | default([]) + ([_registry_host] if _is_plain else []) }}"
  _kubernetes_repository: >-
    {{ kubernetes.image_repository | default(_registry ~ '/kubernetes' if _registry else 'registry.k8s.io') }}
  _architecture: "{{ 'arm64' if ansible_architecture | default('') == 'aarch64' else 'amd64' }}"
  _artifact: "{{ download.artifact_file | default('') | _located(['.', inventory_dir]) }}"
  _has_files: "{{ _has_bundle or _artifact != '' }}"
  _nodes: [kube_control_plane, kube_worker]
  # The last minor release of Kubernetes that each line of the plugin may serve.
  _last_served: >-
    {{ {'calico': {'3.25': 28, '3.26': 28, '3.27': 29, '3.28': 30, '3.29': 32, '3.30': 33},
        'cilium': {'1.14': 27, '1.15': 29, '1.16': 30, '1.17': 32, '1.18': 33}}.get(_plugin, {})
       .get((cni | default({})).get(_plugin ~ '_version', '') | string | regex_search('[0-9]+[.][0-9]+'), 99) }}

settings:
  kubeadm_runs_etcd: {default: "{{ _etcd == 'internal' }}"}
  address: {from: [internal_ipv4]}
  address_ipv6: {from: [internal_ipv6]}
  node_name:
    {from: [], default: "{{ inventory_hostname if _default_of_sets_hostname and inventory_hostname != 'localhost' }}"}
  sets_hostname: {called: native.set_hostname, default: "{{ native.set_hostname | default(true) | bool }}"}
  writes_hosts_file: {default: true}
  stops_firewall: {default: true}
  configures_network_manager: {default: true}
  sets_up_time_sync: {from: [native.ntp.enabled], default: true}
  time_zone: {from: [native.timezone], default: Asia/Shanghai}
  allows_any_distribution: {from: [cluster_require.allow_unsupported_distribution_setup]}
  needed_programs: {default: [tar, ip]}
  # An archive with a disc of packages for this system brings them.
  packages: {default: "{{ [] if _has_files else '' }}"}

  api_port: {from: [kubernetes.apiserver.port]}
  balancer_address:
    called: kubernetes.control_plane_endpoint
    default: "{{ '' if _balancer != 'local' or _endpoint in _own_addresses else _endpoint }}"
  balancer_port: {from: [kubernetes.control_plane_endpoint.port]}
  uses_virtual_address: {default: "{{ _balancer == 'kube-vip' }}"}
  virtual_address: {from: [kubernetes.control_plane_endpoint.kube_vip.address]}
  virtual_address_by_bgp:
    {from: [], default: "{{ kubernetes.control_plane_endpoint.kube_vip.mode | default('') == 'BGP' }}"}
  local_balancer: {default: "{{ _balancer == 'haproxy' }}"}
  local_balancer_health_port:
    {from: [], default: "{{ kubernetes.control_plane_endpoint.haproxy.health_port | default(8081)
       if _balancer == 'haproxy' }}"}

  runtime: {called: cri.container_manager, default: "{{ _runtime }}"}
  docker_root: {from: [cri.docker.data_root]}
  containerd_root: {from: [cri.containerd.data_root]}
  rewrites_runtime_config: {default: true}
  docker_insecure_registries: {from: [], called: cri.registry.insecure_registries, default: "{{ _insecure }}"}
  registry_tables:
    called: image_registry.auth
    default:
      mirrors: >-
        {{ dict(_insecure | zip(_insecure | map('regex_replace', '(.+)', 'endpoint: ["http://\1"]')
           | map('from_yaml'))) }}
      configs: >-
        {{ {_registry_host: {'auth': image_registry.auth | default({}),
                             'tls': {'insecure_skip_verify': image_registry.auth.skip_tls_verify | default(true)
                                | bool}}} }}
  registry: {from: [gapcheck_registry], called: image_registry.auth.registry, default: "{{ _registry }}"}
  deploys_registry: {default: "{{ _deploys_registry }}"}
  pushes_images: {default: "{{ _deploys_registry }}"}
  uses_loaded_images: {default: true}

  etcd_root: {from: [etcd.env.data_dir]}
  etcd_heartbeat_ms: {from: [etcd.env.heartbeat_interval], default: 250}
  download_root: {from: [tmp_dir], default: /tmp/kubekey}
  kubernetes_version: {from: [kubernetes.kube_version]}
  network_plugin:
    called: cni.type
    default: "{{ {'kubeovn': 'kube-ovn', 'none': 'cni', 'hybridnet': 'cni'}.get(_plugin, _plugin) }}"
  calico_version: {from: [cni.calico_version]}
  cilium_version: {from: [cni.cilium_version]}
  calico_backend: {from: [], default: bird}
  proxy_mode: {from: [kubernetes.kube_proxy.mode], default: ipvs}
  pod_cidr: {called: cni.pod_cidr}
  service_cidr: {called: cni.service_cidr}
  node_prefix: {from: [cni.ipv4_mask_size]}
  node_prefix_ipv6: {from: [cni.ipv6_mask_size]}
  node_local_dns: {from: [dns.nodelocaldns.enabled], default: true}
  max_pods: {from: [kubernetes.kubelet.max_pods]}

ports:
  etcd-client: {moved_by: etcd.port}
  etcd-peer: {moved_by: etcd.peer_port}
  typha:
    {port: 5473, purpose: Calico Typha, roles: [control-plane, worker], from: [control-plane, worker],
     when: {network_plugin: calico}}
  registry:
    {port: 443, purpose: the registry, roles: [registry], from: [control-plane, worker],
     if: "_deploys_registry and not _is_plain and ':' not in _registry_host", held_by: [docker-proxy, registry]}

supply:
  registries: {_kubernetes_repository: "true"}
  further:
    kube-apiserver: &control-plane
      {container: true, enabled: "{{ _version != '' }}", groups: [kube_control_plane], tag: "{{ _version }}",
       repo: "{{ _kubernetes_repository }}/kube-apiserver"}
    kube-controller-manager: {<<: *control-plane, repo: "{{ _kubernetes_repository }}/kube-controller-manager"}
    kube-scheduler: {<<: *control-plane, repo: "{{ _kubernetes_repository }}/kube-scheduler"}
    kube-proxy: {<<: *control-plane, groups: "{{ _nodes }}", repo: "{{ _kubernetes_repository }}/kube-proxy"}
    pause:
      {container: true, enabled: "{{ _version != '' }}", usual_tag: true, groups: "{{ _nodes }}",
       repo: "{{ kubernetes.sandbox_image.registry | default(_registry or 'registry.k8s.io') }}/{{
              kubernetes.sandbox_image.repository | default('kubernetes/pause' if _registry else 'pause') }}",
       tag: "{{ kubernetes.sandbox_image.tag | default('3.10.1' if _minor > 33 else '3.10' if _minor > 30
                else {23: '3.6', 24: '3.7', 25: '3.8'}.get(_minor, '3.9')) }}"}

bundle:
  folders: ["{{ _artifact }}"]
  needs:
    artifact:
      kind: file
      items: ["{{ _artifact }}"]
      remedy: "# Put the archive where download.artifact_file says."
    kubernetes:
      kind: program
      roles: [control-plane, worker]
      when: _has_files and _version
      items:
        - "{{ ['kubeadm', 'kubelet', 'kubectl'] | map('regex_replace', '^',
           '**/kube/' ~ _version ~ '/' ~ _architecture ~ '/') | list }}"
      remedy: &export >-
        # Run kk artifact export again, with this Config and {{ _architecture }} in download.arch.
    components:
      kind: file
      roles: [control-plane, worker]
      when: _has_files
      items:
        - "**/helm/*/{{ _architecture }}/helm-*.tar.gz"
        - "**/crictl/*/{{ _architecture }}/crictl-*.tar.gz"
        - "**/cni/plugins/*/{{ _architecture }}/cni-plugins-*.tgz"
        - "{{ '**/calicoctl-linux-' ~ _architecture if _plugin == 'calico' }}"
        - "{{ '**/localpv-provisioner-*.tgz' if storage_class.local.enabled | default(true) | bool }}"
        - "{{ '**/cri-dockerd/*/' ~ _architecture ~ '/*.tgz' if _runtime == 'docker' and _minor > 23 }}"
        - "{{ '**/docker/*/' ~ _architecture ~ '/docker-*.tgz' if _runtime == 'docker' }}"
        - "{{ '**/containerd/*/' ~ _architecture ~ '/containerd-*.tar.gz' if _runtime == 'containerd' }}"
        - "{{ '**/runc/*/' ~ _architecture ~ '/runc.*' if _runtime == 'containerd' }}"
        - "{{ {'calico': '**/tigera-operator-*.tgz', 'cilium': '**/cilium-*.tgz',
           'flannel': '**/flannel-*.tgz'}.get(_plugin, '') }}"
      remedy: *export
    etcd:
      kind: file
      roles: [etcd]
      when: _has_files and _etcd == 'external'
      items: ["**/etcd/*/{{ _architecture }}/etcd-*.tar.gz"]
      remedy: *export
    packages:
      kind: packages
      roles: [control-plane, worker]
      when: _has_files
      items: ["**/repository/{{ ansible_distribution | lower }}*{{ _architecture }}.iso"]
      # Without one, the packages come from the node's own repositories.
      warn_only: true
      remedy:
        "# Export the archive with a disc for this system, or see that the node can install socat, conntrack
           and chrony."

requirements:
  packages:
    rpm: [socat, conntrack-tools, ipset, ebtables, chrony, ipvsadm]
    deb: [socat, conntrack, ipset, ebtables, chrony, ipvsadm]
  leftovers: [/etc/kubernetes/manifests/*, /etc/ssl/etcd/ssl/*, /etc/etcd.env,
              /etc/systemd/system/kubelet.service, /usr/lib/systemd/system/kubelet.service]
  min_kernel: "4.9.17"
  refuses_other_distributions: true
  distributions:
    {ubuntu: "0", debian: "0", centos: "0", kylin: "0", rocky: "0", rhel: null, almalinux: null, ol: null, anolis: null,
     openeuler: null}
  edits:
    hosts: {path: /etc/hosts}
    swap: {path: /etc/fstab, if_line: swap}
  asserts:
    address:
      that: internal_ipv4 is defined or internal_ipv6 is defined or inventory_hostname == 'localhost'
      message: the host has neither internal_ipv4 nor internal_ipv6
      remedy: "# Give the host its address in the cluster's network."
      kind: fixed
    groups:
      that: groups['k8s_cluster'] | default([]) and groups['etcd'] | default([])
      message: KubeKey needs hosts in each of the groups k8s_cluster, kube_control_plane and etcd
      remedy: "# Write out k8s_cluster, with the groups kube_control_plane and kube_worker, and etcd."
      kind: fixed
    version:
      that: not _version or _minor >= 23 and _version is match('v1[.][0-9]+[.][0-9]+')
      message: KubeKey 4 installs Kubernetes from v1.23.0 on, and kube_version is {{ _version }}
      remedy: "# Set kubernetes.kube_version to a full version, such as v1.33.4."
      kind: fixed
    new-version:
      that: _minor <= 34
      message: KubeKey 4.0 has defaults for Kubernetes up to 1.34, and kube_version is {{ _version }}
      remedy: "# See that your KubeKey knows this version."
      kind: unasserted
      warn_only: true
    etcd-type:
      that: _etcd in ['internal', 'external']
      message: etcd.deployment_type is {{ _etcd }}
      remedy: "# Choose external for a service on the etcd group, or internal for pods."
      kind: fixed
    runtime:
      that: _runtime in ['docker', 'containerd']
      message: KubeKey does not install the container_manager {{ _runtime }}
      remedy: "# Choose containerd or docker."
      kind: fixed
    plugin:
      # Its precheck takes kube-ovn alone, and its tasks kubeovn alone.
      that: >-
        _plugin != 'kube-ovn' and
        _plugin in cluster_require.require_network_plugin | default(['none', 'calico', 'flannel', 'cilium',
        'hybridnet'])
      message: KubeKey does not install the cni.type {{ _plugin }}
      remedy: >-
        # Choose calico, flannel, cilium, hybridnet or none; or kubeovn, and add that to
        cluster_require.require_network_plugin.
      kind: fixed
    plugin-version:
      that: _minor <= _last_served
      message: KubeKey allows this version of {{ _plugin }} only up to Kubernetes 1.{{ _last_served }}
      remedy: "# Remove the plugin's version from cni, and KubeKey takes one that fits."
      kind: fixed
    virtual-address:
      that: _balancer != 'kube-vip' or _virtual
      message: the endpoint's type is kube-vip, and no address is given for it to claim
      remedy:
        "# Set kubernetes.control_plane_endpoint.kube_vip.address to a free address in the control planes' network."
      kind: fixed
    one-nfs-server:
      that: groups['nfs'] | default([]) | length < 2
      message: the group nfs has several hosts, and KubeKey takes one
      remedy: "# Leave one host in it."
      kind: fixed
    artifact-name:
      that: not _artifact or _artifact is search('[.](tgz|tar[.]gz)$')
      message: download.artifact_file must end in .tgz or .tar.gz
      remedy: "# Rename the archive."
      kind: fixed
    offline:
      that: _has_bundle or not download.fetch | default(true) | bool
      message: download.fetch is on, so KubeKey downloads whatever it does not find
      remedy: "# Set download.fetch to false, or give kk the archive with --artifact and gapcheck with --bundle."
      kind: unasserted
      warn_only: true

levels:
  etcd-count-even: default
  swap: installer-repairs
  os.selinux: installer-repairs
  net.firewall: installer-repairs
