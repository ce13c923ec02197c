format: 1
name: k0s
description: k0sproject/k0sctl, which installs k0s, with its k0sctl.yaml.
extends: base-own-file
selected_by: ["file:k0sctl"]

roles:
  control-plane: [controller, controller+worker, single]
  worker: [worker, controller+worker, single]
  outside: [reset]
role_conditions:
  etcd: >-
    ('controller' in group_names or 'controller+worker' in group_names)
    and _k0s.storage.type | default('etcd') == 'etcd' and _k0s.storage.etcd.externalCluster is undefined

defaults:
  _k0s: "{{ spec.k0s.config.spec | default({}) }}"
  _version: "{{ spec.k0s.version | default('') }}"
  _data: "{{ host.dataDir | default('/var/lib/k0s') | regex_replace('/+$', '') }}"
  _provider: "{{ _k0s.network.provider | default('kuberouter') }}"
  _is_dual: "{{ _k0s.network.dualStack.enabled | default(false) }}"
  _pods:
    "{{ _k0s.network.podCIDR | default('10.244.0.0/16') }},{{ _k0s.network.dualStack.IPv6podCIDR | default('')
       if _is_dual }}"
  _services: >-
    {{ _k0s.network.serviceCIDR | default('10.96.0.0/12') }},{{ _k0s.network.dualStack.IPv6serviceCIDR | default('')
       if _is_dual }}
  _controllers: "{{ groups['controller'] | default([]) + groups['controller+worker'] | default([]) }}"
  _own_addresses: >-
    {{ _controllers + _controllers | map('extract', hostvars, 'host') | map(attribute='privateAddress', default='')
       | select | list }}
  _endpoint: "{{ _k0s.api.externalAddress | default('') }}"
  _balancing: "{{ _k0s.network.controlPlaneLoadBalancing | default({}) }}"
  _virtual: >-
    {{ _balancing.keepalived.vrrpInstances[0].virtualIPs[0] | default('') | regex_replace('/.*', '')
       if _balancing.enabled | default(false) else '' }}
  _is_balanced: "{{ _endpoint != '' and _endpoint not in _own_addresses and _endpoint != _virtual }}"
  _tunnel_port: "{{ _k0s.konnectivity.agentPort | default(8132) }}"
  _join_port: "{{ _k0s.api.k0sApiPort | default(9443) }}"
  _has_tunnel:
    "{{ 'single' not in group_names and 'konnectivity-server' not in host.installFlags | default([]) | join(' ') }}"
  _repository: "{{ _k0s.images.repository | default('') }}"
  _never_pulls: "{{ _k0s.images.default_pull_policy | default('') == 'Never' }}"
  _program: "{{ host.k0sBinaryPath | default('') | _located([inventory_dir, '.']) }}"
  _uploads: "{{ host.files | default([]) | selectattr('src', 'defined') | list }}"
  _sources: "{{ _uploads | map(attribute='src') | reject('search', '://') | map('_located', [inventory_dir]) | list }}"
  _image_uploads: >-
    {{ _uploads | selectattr('dstDir', 'defined') | selectattr('dstDir', 'search', '/images/*$') | list
       + _uploads | selectattr('dst', 'defined') | selectattr('dst', 'search', '/images/[^/]+$') | list }}
  _archives: "{{ _image_uploads | map(attribute='src') | map('_located', [inventory_dir]) | list }}"
  _misplaced: >-
    {{ _image_uploads | map(attribute='dstDir', default='') | select | reject('match', _data
       | regex_escape ~ '/images/*$') | list }}
  _quoted: "{{ _version | replace('+', '%2B') }}"
  _release: https://github.com/k0sproject/k0s/releases/download/{{ _quoted }}
  _runs_kubelet: "{{ 'controller' not in group_names }}"
  _architecture: "{{ {'aarch64': 'arm64', 'armv7l': 'arm'}.get(ansible_architecture | default(''), 'amd64') }}"

settings:
  main_daemon: {default: k0s}
  control_planes_run_kubelet: {default: false}
  uses_kubeadm: {default: false}
  kubeadm_runs_etcd: {default: false}
  started_units: {default: "{{ ['k0sworker.service' if 'worker' in group_names else 'k0scontroller.service'] }}"}
  address: {from: [host.privateAddress], called: privateAddress}
  node_name: {from: [host.hostname], called: hostname}
  interfaces: {default: "{{ [host.privateInterface | default('')] | select | list }}"}

  api_admits_anonymous: {from: [spec.k0s.config.spec.api.extraArgs.anonymous-auth], default: false}
  api_port: {from: [spec.k0s.config.spec.api.port]}
  balancer_address:
    {called: spec.api.externalAddress, default: "{{ '' if _endpoint in _own_addresses else _endpoint }}"}
  uses_virtual_address: {default: "{{ _virtual != '' }}"}
  virtual_address: {called: virtualIPs, default: "{{ _virtual }}"}

  embeds_runtime: {default: "{{ host.criSocket is undefined }}"}
  runtime: {default: "{{ 'docker' if host.criSocket | default('') is search('docker') else 'containerd' }}"}
  rewrites_runtime_config: {default: "{{ host.criSocket is undefined }}"}
  containerd_root: {from: [], called: dataDir, default: "{{ _data }}/containerd"}
  kubelet_root: {from: [host.kubeletRootDir], called: kubeletRootDir, default: "{{ _data }}/kubelet"}
  etcd_root: {from: [], called: dataDir, default: "{{ _data }}/etcd"}
  download_root: {from: [], default: /usr/local/bin}
  program_folders: {default: "{{ [_data] + (['/opt/cni/bin'] if _runs_kubelet else []) }}"}
  registry: {from: [gapcheck_registry], called: spec.images.repository, default: "{{ _repository if not _archives }}"}
  image_folders: {default: "{{ [_data ~ '/images'] if _runs_kubelet else [] }}"}
  image_archives: {default: "{{ _archives }}"}

  kubernetes_version: {from: [], called: spec.k0s.version, default: "{{ _version | regex_replace('[+-].*', '') }}"}
  swap_forbidden: {from: [], default: false}
  balanced_ports: {default: "{{ [_join_port | string] + ([_tunnel_port | string] if _has_tunnel else []) }}"}
  network_plugin:
    called: spec.network.provider
    default: "{{ {'kuberouter': 'kube-router', 'calico': 'calico'}.get(_provider, 'cni') }}"
  calico_backend:
    {from: [], default: "{{ 'vxlan' if _k0s.network.calico.mode | default('vxlan') == 'vxlan' else 'bird' }}"}
  proxy_mode: {from: [spec.k0s.config.spec.network.kubeProxy.mode], default: iptables}
  pod_cidr: {called: spec.network.podCIDR}
  service_cidr: {called: spec.network.serviceCIDR}
  node_prefix_ipv6: {default: 117}

ports:
  kubelet: {roles: [worker], from: []}
  kubelet-health: {roles: [worker]}
  proxy-health: {roles: [worker]}
  proxy-metrics: {roles: [worker]}
  calico-health: {roles: [worker]}
  calico-bgp: {roles: [worker], from: [worker]}
  calico-vxlan: {roles: [worker], from: [worker]}
  kube-router-bgp: {roles: [worker], from: [worker]}
  kube-router-metrics:
    {port: 8080, moved_by: spec.k0s.config.spec.network.kuberouter.metricsPort, purpose: kube-router metrics,
     roles: [worker], when: {network_plugin: kube-router}}
  etcd-client: {address: 127.0.0.1, from: []}
  tunnel:
    {port: 8132, moved_by: _tunnel_port, purpose: konnectivity, roles: [control-plane], from: [worker], if: _has_tunnel}
  tunnel-admin:
    {port: 8133, purpose: konnectivity's administration, address: 127.0.0.1, roles: [control-plane], if: _has_tunnel}
  tunnel-health: {port: 8092, purpose: konnectivity's health, roles: [control-plane], if: _has_tunnel}
  join:
    {port: 9443, moved_by: _join_port, purpose: the API at which controllers join, roles: [control-plane],
     from: [control-plane], if: "'single' not in group_names"}

supply:
  registries: {_repository: _repository and not _archives}
  further:
    carried-program:
      {carried: true, enabled: "{{ _version != '' and host.k0sDownloadURL is undefined }}", groups: "{{ group_names }}",
       url: "{{ _release }}/k0s-{{ _quoted }}-{{ _architecture }}"}
    carried-images:
      {carried: true, enabled: "{{ _version != '' and _runs_kubelet }}", groups: "{{ group_names }}",
       url: "{{ _release }}/k0s-airgap-bundle-{{ _quoted }}-{{ _architecture }}"}
    program:
      {enabled: "{{ host.k0sDownloadURL is defined and not _program }}", groups: "{{ group_names }}",
       url: "{{ host.k0sDownloadURL | replace('%v', _quoted) | replace('%p', _architecture) | replace('%x', '') }}"}
    uploads:
      {enabled: true, groups: "{{ group_names }}",
       url: "{{ _uploads | map(attribute='src') | select('search', '://') | map('replace', '%v', _quoted)
                | map('replace', '%p', _architecture) | map('replace', '%x', '') | list }}"}

bundle:
  folders: ["{{ _program }}", "{{ _sources | map('regex_replace', '/[^/]*[*?].*', '') | list }}"]
  needs:
    program:
      kind: program
      items: ["{{ _program }}"]
      remedy: "# Put the release's k0s for {{ _architecture }} where k0sBinaryPath says."
    uploads:
      kind: file
      items: ["{{ _sources }}"]
      remedy: "# Put the file where its src says; a relative path starts at k0sctl.yaml."
    images:
      kind: imported-image
      roles: [worker]
      when: (_archives or not _repository) and host.criSocket is undefined
      items:
        - [k0sproject/kube-proxy, "k0s-airgap-bundle-*"]
      remedy:
        "# Upload the release's k0s-airgap-bundle for {{ _architecture }} to {{ _data }}/images,
           with an entry in files."

requirements:
  disk_gib: {runtime: 4, kubelet: 1, etcd: 1}
  memory_mib: {control-plane: 900, worker: 450}
  architectures: [x86_64, aarch64, armv7l]
  distributions:
    {sles: "15", opensuse-leap: "15", fedora: "0", alpine: "3", amzn: "2", arch: "0", flatcar: "0", kylin: null,
     openeuler: null}
  leftovers: []
  edits:
    sysctls: null
    configuration: {path: /etc/k0s}
    network-configuration: {roles: [worker]}
    network-plugins: {roles: [worker]}
  needs:
    existing-program:
      kind: path
      items: "[host.k0sInstallPath | default('/usr/local/bin/k0s')] if host.useExistingK0s | default(false) else []"
      because: useExistingK0s tells k0sctl that it is there
      remedy: "# Copy k0s to ITEM, or give the host a k0sBinaryPath."
    curl:
      kind: path
      items: "['/usr/bin/curl']"
      because: k0sctl installs it, and stops if the node's repositories do not answer
      remedy: "# Install curl."
      warn_only: true
    balanced-tunnel:
      kind: listener
      roles: [worker]
      items: "[_endpoint ~ ':' ~ _tunnel_port] if _is_balanced and _has_tunnel else []"
      because: the API server reaches pods and logs through this tunnel, which the balancer must pass on too
      remedy: "# Let the balancer listen at ITEM, with that port of the controllers behind it."
    balanced-join:
      kind: listener
      roles: [control-plane]
      items: "[_endpoint ~ ':' ~ _join_port] if _is_balanced and _controllers | length > 1 else []"
      because: controllers join through this port, which the balancer must pass on too
      remedy: "# Let the balancer listen at ITEM, with that port of the controllers behind it."
    outside-etcd:
      kind: listener
      roles: [control-plane]
      items: _k0s.storage.etcd.externalCluster.endpoints | default([]) | map('regex_replace', '^[a-z]+://|/$', '')
         | list
      because: externalCluster names it, and the API server does not start without it
      remedy: "# Start etcd at ITEM, and let the controllers reach it."
  asserts:
    version:
      that: _version or host.useExistingK0s | default(false)
      message: spec.k0s.version is not set, so k0sctl asks the internet for the latest
      remedy: "# Set it to the version of the program that you bring, such as v1.33.3+k0s.0."
      kind: unasserted
      warn_if: not _program
    offline:
      that: _program or host.k0sDownloadURL is defined or host.useExistingK0s | default(false)
      message: the host has no k0sBinaryPath, so k0s is fetched from the internet unless k0sctl has it in its cache
      remedy: "# Give each host a k0sBinaryPath."
      kind: unasserted
      warn_only: true
    one-program:
      that: >-
        not host.useExistingK0s | default(false)
        or not (host.uploadBinary | default(false) or _program or host.k0sDownloadURL is defined)
      message: k0sctl refuses useExistingK0s beside uploadBinary, k0sBinaryPath or k0sDownloadURL
      remedy: "# Keep one way to bring k0s."
      kind: fixed
    archives-where-they-are-read:
      that: not _misplaced or not _runs_kubelet
      message: an image archive goes to {{ _misplaced | first }}, and k0s reads them from {{ _data }}/images
      remedy: "# Correct the dstDir of that entry in files."
      kind: unasserted
    images-from-somewhere:
      that: not _never_pulls or not _runs_kubelet or _archives
      message: default_pull_policy is Never, and files brings this host no image archive
      remedy: "# Give the host the entry in files that uploads the image bundle, unless the node has it already."
      kind: unasserted
      warn_only: true
    provider:
      that: _provider in ['kuberouter', 'calico', 'custom']
      message: k0s knows no network provider {{ _provider }}
      remedy: "# Choose kuberouter, calico or custom."
      kind: fixed
    one-way-to-balance:
      that: not (_endpoint and _k0s.network.nodeLocalLoadBalancing.enabled | default(false))
      message: k0s refuses nodeLocalLoadBalancing beside spec.api.externalAddress
      remedy: "# Remove one of the two."
      kind: fixed
    shared-database:
      that: >-
        _k0s.storage.type | default('etcd') != 'kine' or _controllers | length < 2
        or _k0s.storage.kine.dataSource | default('sqlite') is not match('sqlite')
      message: kine on SQLite serves one controller, and the file has {{ _controllers | length }}
      remedy: "# Use etcd, or give kine the dataSource of a database that they all reach."
      kind: unasserted
