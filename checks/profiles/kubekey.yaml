format: 1
name: kubekey
description: KubeKey 3, the installer of KubeSphere 3 and 4, with its Cluster file.
extends: base-own-file
selected_by: ["file:kubekey3"]

roles:
  control-plane: [control-plane, master]
  worker: [worker]
  registry: [registry]
role_conditions:
  etcd: _etcd == 'kubekey' and 'etcd' in group_names or _etcd == 'kubeadm' and _is_control_plane

on_node:
  running: [dockerd, containerd]

defaults:
  _control_planes: "{{ groups['control-plane'] | default([]) + groups['master'] | default([]) }}"
  _is_control_plane: "{{ 'control-plane' in group_names or 'master' in group_names }}"
  _etcd: "{{ spec.etcd.type | default('kubekey') }}"
  _written_version: "{{ spec.kubernetes.version | default('v1.23.17') }}"
  _version: "v{{ _written_version | regex_replace('^v|-.*$', '') }}"
  _minor: "{{ (_version.split('.') + ['0'])[1] | int }}"
  _is_k3s: "{{ _written_version is search('-k3s') }}"
  _runtime: "{{ spec.kubernetes.containerManager | default('docker') }}"
  # A runtime that answers is left as it is, and gets none of the registry's settings.
  _keeps_runtime: "{{ {'docker': 'dockerd'}.get(_runtime, _runtime) in on_node.running }}"
  _plugin: "{{ spec.network.plugin | default('calico') }}"
  _pods: "{{ spec.network.kubePodsCIDR | default('10.233.64.0/18') }}"
  _services: "{{ spec.network.kubeServiceCIDR | default('10.233.0.0/18') }}"
  _balancer: "{{ spec.controlPlaneEndpoint.internalLoadbalancer | default('') }}"
  _endpoint: "{{ spec.controlPlaneEndpoint.address | default('') }}"
  _own_addresses: "{{ _control_planes | map('extract', hostvars, ['host', 'internalAddress']) | list }}"
  _configures: "{{ not spec.system.skipConfigureOS | default(false) }}"
  _registry: "{{ spec.registry.privateRegistry | default('') }}"
  _auths: "{{ spec.registry.auths | default({}) }}"
  _insecure: "{{ spec.registry.insecureRegistries | default([]) }}"
  _tables: >-
    {% set all = namespace(mirrors={'docker.io': {'endpoint': spec.registry.registryMirrors | default([])}}, configs={})
    %}{% for name in _insecure %}{% set all.mirrors = all.mirrors | combine({name: {'endpoint': ['http://' ~ name]}})
    %}{% endfor %}{% for name, it in _auths.items() %}{% set all.configs = all.configs | combine({name: {
      'auth': it, 'tls': {'insecure_skip_verify': it.skipTLSVerify | default(false) or it.plainHTTP | default(false)}}})
    %}{% endfor %}{{ {'mirrors': all.mirrors, 'configs': all.configs} }}
  # The folder in the registry of each of the publishers' namespaces.
  _at: >-
    {% set all = namespace(folders={}) %}{% set rewrite = spec.registry.namespaceRewrite | default({})
    %}{% for name in ['kubesphere', 'coredns', 'calico', 'flannel', 'cilium', 'kubeovn', 'library', 'plndr']
    %}{% set source = rewrite.src | default([]) | select('in', name) | list | last | default('')
    %}{% set rewritten = name if rewrite.policy | default('') != 'changePrefix'
         else name | replace(source, rewrite.dest) if source else rewrite.dest ~ '/' ~ name
    %}{% set all.folders = all.folders | combine(
         {name: (_registry or 'docker.io') ~ '/' ~ spec.registry.namespaceOverride | default(rewritten)})
    %}{% endfor %}{{ all.folders }}
  _nodes: [control-plane, master, worker]
  _masters: [control-plane, master]
  _architecture: "{{ host.arch }}"
  # KubeKey unpacks the archive there, and keeps what it downloads there.
  _work: "{{ 'kubekey' | _located([inventory_dir, '.']) }}"
  _has_files:
    "{{ _has_bundle or query('fileglob', _work ~ '/kube/' ~ _version ~ '/' ~ _architecture ~ '/*') | length > 0 }}"

settings:
  main_daemon: {default: "{{ 'k3s' if _is_k3s else 'kubelet' }}"}
  uses_kubeadm: {default: "{{ not _is_k3s }}"}
  embeds_runtime: {default: "{{ _is_k3s }}"}
  kubeadm_runs_etcd: {default: "{{ _etcd == 'kubeadm' }}"}
  ignored_preflights: {from: [], default: [FileExisting-crictl, ImagePull]}
  address: {from: [host.internalAddress], called: internalAddress}
  address_ipv6: {from: [host.internalAddressIPv6], called: internalAddress}
  architecture: {from: [host.arch], called: arch}
  node_name: {from: [inventory_hostname], called: name}
  sets_hostname: {default: "{{ _configures }}"}
  writes_hosts_file: {default: "{{ _configures }}"}
  stops_firewall: {default: "{{ _configures }}"}
  sets_up_time_sync: {from: [], default: "{{ spec.system.ntpServers is defined }}"}
  time_zone: {from: [spec.system.timezone]}
  # With an archive, its packages can be installed first.
  needed_programs:
    default:
      "{{ ['tar'] + ([] if _has_bundle or _is_k3s else ['conntrack', 'socat']) + (['chronyd']
         if spec.system.ntpServers is defined and not _has_bundle else []) }}"
  emptied_folders: {default: [/tmp/kubekey]}

  balancer_address:
    called: spec.controlPlaneEndpoint.address
    default: >-
      {{ spec.controlPlaneEndpoint.domain | default('') if spec.controlPlaneEndpoint.externalDNS | default(false)
         else '' if _endpoint in _own_addresses and _balancer != 'kube-vip' else _endpoint }}
  balancer_port: {from: [spec.controlPlaneEndpoint.port]}
  uses_virtual_address: {default: "{{ _balancer == 'kube-vip' }}"}
  virtual_address: {from: [spec.controlPlaneEndpoint.address]}
  virtual_address_by_bgp: {from: [], default: "{{ spec.controlPlaneEndpoint.kubevip.mode | default('') == 'BGP' }}"}
  local_balancer: {default: "{{ _balancer == 'haproxy' }}"}
  local_balancer_health_port: {from: [], default: "{{ 8081 if _balancer == 'haproxy' }}"}

  runtime: {called: spec.kubernetes.containerManager, default: "{{ 'containerd' if _is_k3s else _runtime }}"}
  docker_root: {from: [spec.registry.dockerDataDir]}
  containerd_root: {from: [spec.registry.containerdDataDir]}
  kubelet_cgroup_driver: {from: []}
  rewrites_runtime_config: {default: "{{ not _keeps_runtime }}"}
  docker_insecure_registries:
    {from: [], called: spec.registry.insecureRegistries, default: "{{ [] if _keeps_runtime else _insecure }}"}
  docker_registry_mirrors:
    {from: [], default: "{{ [] if _keeps_runtime else spec.registry.registryMirrors | default([]) }}"}
  registry_tables:
    called: spec.registry (insecureRegistries and auths)
    default: "{{ _tables if (_auths if _runtime == 'docker' else not _keeps_runtime) else '' }}"
  registry: {from: [gapcheck_registry, spec.registry.privateRegistry], called: spec.registry.privateRegistry}
  deploys_registry: {default: "{{ groups['registry'] | default([]) | length > 0 }}"}
  pushes_images: {default: "{{ false if not _registry else true if _has_bundle else 'maybe' }}"}
  uses_loaded_images: {default: true}

  etcd_root: {from: [spec.etcd.dataDir]}
  etcd_heartbeat_ms: {from: [spec.etcd.heartbeatInterval], default: 250}
  download_root: {from: [], default: /tmp/kubekey}
  kubernetes_version: {from: [], called: spec.kubernetes.version, default: "{{ _version }}"}
  network_plugin:
    called: spec.network.plugin
    default: "{{ {'kubeovn': 'kube-ovn', 'none': 'cni', 'hybridnet': 'cni'}.get(_plugin, _plugin) }}"
  calico_backend: {from: [], default: bird}
  flannel_backend: {from: [spec.network.flannel.backendMode]}
  proxy_mode: {from: [spec.kubernetes.proxyMode], default: ipvs}
  pod_cidr: {called: spec.network.kubePodsCIDR}
  service_cidr: {called: spec.network.kubeServiceCIDR}
  node_prefix: {from: [spec.kubernetes.nodeCidrMaskSize]}
  node_local_dns: {from: [spec.kubernetes.nodelocaldns], default: true}
  max_pods: {from: [spec.kubernetes.maxPods]}

ports:
  calico-vxlan: {when: {calico_backend: bird}, if: "spec.network.calico.vxlanMode | default('Never') != 'Never'"}
  local-balancer-health:
    {port: 8081, purpose: the local balancer's health, roles: [worker],
     if: "_balancer == 'haproxy' and not _is_control_plane"}

supply:
  is_complete: true
  further:
    kube-apiserver:
      {container: true, enabled: "{{ not _is_k3s }}", groups: "{{ _masters }}", tag: "{{ _version }}",
       repo: "{{ _at.kubesphere }}/kube-apiserver"}
    kube-controller-manager:
      {container: true, enabled: "{{ not _is_k3s }}", groups: "{{ _masters }}", tag: "{{ _version }}",
       repo: "{{ _at.kubesphere }}/kube-controller-manager"}
    kube-scheduler:
      {container: true, enabled: "{{ not _is_k3s }}", groups: "{{ _masters }}", tag: "{{ _version }}",
       repo: "{{ _at.kubesphere }}/kube-scheduler"}
    kube-proxy:
      {container: true, enabled: "{{ not _is_k3s and not spec.kubernetes.disableKubeProxy | default(false) }}",
       groups: "{{ _nodes }}", tag: "{{ _version }}", repo: "{{ _at.kubesphere }}/kube-proxy"}
    pause:
      {container: true, enabled: true, usual_tag: true, groups: "{{ _nodes }}", repo: "{{ _at.kubesphere }}/pause",
       tag:
         "{{ '3.9' if _minor > 25 else {22: '3.5', 23: '3.6', 24: '3.7',
            25: '3.8'}.get(_minor, '3.4.1' if _minor == 21 else '3.2') }}"}
    etcd:
      {container: true, enabled: "{{ _etcd == 'kubeadm' }}", usual_tag: true, groups: "{{ _masters }}",
       repo: "{{ _at.kubesphere }}/etcd", tag: v3.5.24}
    coredns:
      {container: true, enabled: true, usual_tag: true, groups: "{{ _nodes }}", repo: "{{ _at.coredns }}/coredns",
       tag: "{{ '1.9.3' if _minor > 24 else '1.8.6' if _minor > 22 else '1.8.0' }}"}
    node-cache:
      {container: true, enabled: "{{ spec.kubernetes.nodelocaldns | default(true) }}", usual_tag: true,
       groups: "{{ _nodes }}", repo: "{{ _at.kubesphere }}/k8s-dns-node-cache", tag: 1.22.20}
    calico-cni: &calico
      {container: true, enabled: "{{ _plugin == 'calico' }}", usual_tag: true, groups: "{{ _nodes }}", tag: v3.27.4,
       repo: "{{ _at.calico }}/cni"}
    calico-node: {<<: *calico, repo: "{{ _at.calico }}/node"}
    calico-controllers: {<<: *calico, repo: "{{ _at.calico }}/kube-controllers"}
    calico-driver: {<<: *calico, repo: "{{ _at.calico }}/pod2daemon-flexvol"}
    flannel: &flannel
      {container: true, enabled: "{{ _plugin == 'flannel' }}", usual_tag: true, groups: "{{ _nodes }}", tag: v0.21.3,
       repo: "{{ _at.flannel }}/flannel"}
    flannel-plugin: {<<: *flannel, repo: "{{ _at.flannel }}/flannel-cni-plugin", tag: v1.1.2}
    cilium: &cilium
      {container: true, enabled: "{{ _plugin == 'cilium' }}", usual_tag: true, groups: "{{ _nodes }}", tag: v1.15.3,
       repo: "{{ _at.cilium }}/cilium"}
    cilium-operator: {<<: *cilium, repo: "{{ _at.cilium }}/operator-generic"}
    kube-ovn:
      {container: true, enabled: "{{ _plugin == 'kubeovn' }}", usual_tag: true, groups: "{{ _nodes }}", tag: v1.10.10,
       repo: "{{ _at.kubeovn }}/kube-ovn"}
    haproxy:
      {container: true, enabled: "{{ _balancer == 'haproxy' }}", usual_tag: true, groups: [worker], tag: 2.9.6-alpine,
       repo: "{{ _at.library }}/haproxy"}
    kube-vip:
      {container: true, enabled: "{{ _balancer == 'kube-vip' }}", usual_tag: true, groups: "{{ _masters }}",
       tag: v0.7.2,
       repo: "{{ _at.plndr }}/kube-vip"}

bundle:
  folders: ["{{ _work if _has_files and not _has_bundle }}"]
  needs:
    kubernetes:
      kind: program
      roles: [control-plane, worker]
      when: _has_files
      items:
        - >-
          {{ (['k3s'] if _is_k3s else ['kubeadm', 'kubelet', 'kubectl'])
             | map('regex_replace', '^', '**/kube/' ~ _version ~ '/' ~ _architecture ~ '/') | list }}
      remedy: &export >-
        # Add Kubernetes {{ _version }} for {{ _architecture }}, with its components, to the manifest, and run
        kk artifact export again.
    components:
      kind: file
      roles: [control-plane, worker]
      when: _has_files
      items:
        - "**/helm/*/{{ _architecture }}/helm"
        # KubeKey looks for this one whatever the type of etcd.
        - "**/etcd/*/{{ _architecture }}/etcd-*.tar.gz"
        - "{{ '**/cni/*/' ~ _architecture ~ '/calicoctl' if _plugin == 'calico' and not _is_k3s }}"
        - "**/cni/*/{{ _architecture }}/cni-plugins-linux-*.tgz"
        - "{{ '**/crictl/*/' ~ _architecture ~ '/crictl-*.tar.gz' if not _is_k3s }}"
        - "{{ '**/docker/*/' ~ _architecture ~ '/docker-*.tgz' if _runtime == 'docker' and not _is_k3s }}"
        - "{{ '**/cri-dockerd/*/' ~ _architecture ~ '/cri-dockerd-*.tgz' if _runtime == 'docker' and _minor > 23
           and not _is_k3s }}"
        - "{{ '**/containerd/*/' ~ _architecture ~ '/containerd-*.tar.gz' if _runtime == 'containerd'
           and not _is_k3s }}"
        - "{{ '**/runc/*/' ~ _architecture ~ '/runc.*' if _runtime == 'containerd' and not _is_k3s }}"
      remedy: *export
    packages:
      kind: packages
      roles: [control-plane, worker]
      when: _has_bundle
      items: ["**/repository/{{ _architecture }}/{{ ansible_distribution | lower }}/*/*.iso"]
      # Only --with-packages uses it.
      warn_only: true
      remedy: "# Add this system to operatingSystems in the manifest, or install conntrack and socat on the node."

requirements:
  leftovers: [/etc/kubernetes/manifests/*, /etc/ssl/etcd/ssl/*, /etc/etcd.env]
  distributions: {sles: "15", opensuse-leap: "15", uos: "0", fedora: "0"}
  edits:
    hosts: {path: /etc/hosts}
    sysctls: {path: /etc/sysctl.conf, if: _configures}
    swap: {path: /etc/fstab, if_line: swap, if: _configures}
  needs:
    packaged:
      kind: path
      items: "['/usr/sbin/conntrack', '/usr/bin/socat'] if _has_bundle and not _is_k3s else []"
      because: KubeKey stops without it, unless --with-packages installs it from the archive
      remedy: "# Install conntrack and socat, or give kk --with-packages."
      warn_only: true
    outside-etcd:
      kind: listener
      roles: [control-plane]
      items: >-
        spec.etcd.external.endpoints | default([]) | map('regex_replace', '^[a-z]+://|/$', '') | list
        if _etcd == 'external' else []
      because: spec.etcd.external names it, and the API server does not start without it
      remedy: "# Start etcd at ITEM, and let the control planes reach it."
  asserts:
    etcd-group:
      that: _etcd != 'kubekey' or groups['etcd'] | default([]) | length > 0
      message: roleGroups has no etcd, and KubeKey stops without it
      remedy: "# Add the control planes to roleGroups.etcd, or set spec.etcd.type to kubeadm."
      kind: fixed
    outside-etcd:
      that: _etcd != 'external' or spec.etcd.external.endpoints is defined
      message: spec.etcd.type is external, and spec.etcd.external has no endpoints
      remedy: "# List the members of that etcd, or set spec.etcd.type to kubekey."
      kind: unasserted
    proxy-or-address:
      that: not (_balancer == 'haproxy' and _endpoint)
      message: with internalLoadbalancer haproxy and an address, KubeKey stops, though with exit code 0
      remedy: "# Empty spec.controlPlaneEndpoint.address, or remove internalLoadbalancer."
      kind: fixed
    virtual-address:
      that: _balancer != 'kube-vip' or _endpoint
      message: internalLoadbalancer is kube-vip, and no address is given for it to claim
      remedy: "# Set spec.controlPlaneEndpoint.address to a free address in the control planes' network."
      kind: unasserted
    version:
      that: _minor >= 19 and _minor <= 33 and _version is match('v1[.][0-9]+[.][0-9]+$')
      message: KubeKey 3 has no checksums for Kubernetes {{ _written_version }}
      remedy: "# Choose a version that kk version --show-supported-k8s lists."
      kind: unasserted
      warn_if: _version is match('v1[.][0-9]+[.][0-9]+$')
    runtime:
      that: _is_k3s or _runtime in ['docker', 'containerd']
      message: KubeKey does not install the containerManager {{ _runtime }}
      remedy: "# Choose containerd or docker, unless that runtime is on the nodes already."
      kind: unasserted
      warn_if: _runtime in ['crio', 'isula']
    plugin:
      that: _plugin in ['calico', 'flannel', 'cilium', 'kubeovn', 'hybridnet', 'none']
      message: KubeKey knows no network plugin {{ _plugin }}, and would install none
      remedy: "# Choose calico, flannel, cilium, kubeovn, hybridnet or none."
      kind: unasserted
    registry-name:
      that: "'://' not in _registry"
      message: privateRegistry begins with a scheme, which no image's name may have
      remedy: "# Write it as host or host:port."
      kind: unasserted
    somewhere-to-push:
      that: _registry or not _has_bundle
      message: without privateRegistry, KubeKey leaves the archive's images unused and the nodes pull from the internet
      remedy: "# Set spec.registry.privateRegistry; kk init registry can install one."
      kind: unasserted
      warn_only: true
    harbor-projects:
      that: not _has_bundle or spec.registry.type | default('') != 'harbor'
      message: Harbor refuses KubeKey's push to a project that does not exist, and gapcheck does not check which exist
      remedy: "# See that each folder of the images that gapcheck plan lists is a public project."
      kind: unasserted
      warn_only: true
    offline:
      that: _has_files
      message: no archive is named and kubekey/ lacks Kubernetes {{ _version }}, so KubeKey would download its programs
      remedy: "# Give gapcheck, with --bundle, the archive that kk gets with -a."
      kind: unasserted
      warn_only: true

levels:
  swap: installer-repairs
  os.selinux: installer-repairs
  net.firewall: installer-repairs
