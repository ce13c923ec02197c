format: 1
name: sealos
description: labring/sealos 4 and 5, with its Clusterfile.
extends: base-own-file
selected_by: ["file:sealos"]

roles:
  control-plane: [master]
  worker: [node]
  registry: [registry]
role_conditions:
  etcd: "'master' in group_names and kubeadm.ClusterConfiguration.etcd.external.endpoints is undefined"

defaults:
  _images: "{{ spec.image | default([]) }}"
  _base: "{{ _images | select('search', '(^|/)(kubernetes|k3s)[a-z-]*:') | first | default('') }}"
  _is_k3s: "{{ _base is search('(^|/)k3s') }}"
  _runtime: "{{ 'docker' if 'kubernetes-docker' in _base else 'crio' if 'kubernetes-crio' in _base else 'containerd' }}"
  _plugin: "{{ _images | map('regex_search', 'calico|cilium|flannel|kube-ovn') | select | first | default('cni') }}"
  _pods: "{{ kubeadm.ClusterConfiguration.networking.podSubnet | default('100.64.0.0/10') }}"
  _services: "{{ kubeadm.ClusterConfiguration.networking.serviceSubnet | default('10.96.0.0/22') }}"
  _virtual: "{{ env.defaultVIP | default('10.103.97.2') }}"
  _registry_port: "{{ env.registryPort | default(5000) }}"
  # sealos keeps its images where podman keeps root's. Only root can read the list.
  _store: /var/lib/containers/storage/overlay-images/images.json
  _loaded: "{{ lookup('file', _store, errors='ignore') if query('fileglob', _store) else '' }}"
  _unloaded: "{{ _images | reject('search', '[.](tar|tgz|tar[.]gz)$') | reject('in', _loaded or '') | list }}"

settings:
  main_daemon: {default: "{{ 'k3s' if _is_k3s else 'kubelet' }}"}
  uses_kubeadm: {default: "{{ not _is_k3s }}"}
  kubeadm_runs_etcd: {default: "{{ not _is_k3s }}"}
  # The cluster image brings conntrack and crictl.
  ignored_preflights:
    from: []
    default: >-
      {{ ['FileExisting-conntrack', 'FileExisting-crictl'] + (['SystemVerification'] if 'master' in group_names else [])
         + kubeadm.InitConfiguration.nodeRegistration.ignorePreflightErrors | default([]) }}
  address: {from: [ip], called: ips}
  writes_hosts_file: {default: false}
  stops_firewall: {default: true}
  needed_programs: {default: [tar]}
  max_clock_gap_s: {default: 5}
  api_admits_anonymous: {from: [kubeadm.ClusterConfiguration.apiServer.extraArgs.anonymous-auth]}
  api_port: {from: [kubeadm.InitConfiguration.localAPIEndpoint.bindPort]}

  runtime: {called: spec.image, default: "{{ _runtime }}"}
  refused_runtimes: {default: "{{ ['containerd'] + ([] if _runtime == 'docker' else ['docker']) }}"}
  rewrites_runtime_config: {default: true}
  containerd_root: {from: [env.criData]}
  docker_root: {from: [env.criData]}
  etcd_root: {from: [kubeadm.ClusterConfiguration.etcd.local.dataDir]}
  download_root: {from: [], default: /var/lib/sealos}
  bin_dir: {from: [], default: /usr/bin}
  program_folders: {default: [/var/lib/sealos, /opt/cni/bin]}

  kubernetes_version:
    {from: [], called: spec.image, default: "{{ _base | regex_search('v[0-9]+[.][0-9]+[.][0-9]+') or '' }}"}
  network_plugin: {called: spec.image, default: "{{ _plugin }}"}
  calico_backend: {from: [], default: bird}
  proxy_mode: {from: [kubeadm.KubeProxyConfiguration.mode], default: ipvs}
  swap_forbidden: {from: [kubeadm.KubeletConfiguration.failSwapOn]}
  pod_cidr: {called: networking.podSubnet}
  service_cidr: {called: networking.serviceSubnet}
  max_pods: {from: [kubeadm.KubeletConfiguration.maxPods]}

ports:
  registry:
    {port: 5000, moved_by: _registry_port, purpose: the registry that sealos starts, roles: [registry],
     from: [control-plane, worker]}
  # The cluster image's own script stops at a listener on any of these.
  proxy-metrics: {warn_only: false, address: null}
  checked-10251: &checked {port: 10251, purpose: sealos needs it free, roles: [control-plane, worker], if: not _is_k3s}
  checked-10252: {<<: *checked, port: 10252}
  checked-10253: {<<: *checked, port: 10253}
  checked-10254: {<<: *checked, port: 10254}
  checked-10255: {<<: *checked, port: 10255}
  checked-10258: {<<: *checked, port: 10258}
  checked-5050: {<<: *checked, port: 5050}
  checked-5051: {<<: *checked, port: 5051}
  checked-5052: {<<: *checked, port: 5052}
  checked-5053: {<<: *checked, port: 5053}
  checked-5054: {<<: *checked, port: 5054}
  controller-manager: {roles: [control-plane, worker]}
  scheduler: {roles: [control-plane, worker]}

bundle:
  needs:
    images:
      kind: image
      when: _has_bundle
      items: ["{{ _unloaded }}"]
      remedy: "# On a machine with a network, run sealos pull and sealos save; bring the archive, and run sealos load."

requirements:
  disk_gib: {download: 3}
  edits:
    hosts: {path: /etc/hosts}
    programs: {path: /usr/bin}
  asserts:
    base-image:
      that: _images | length > 0
      message: spec.image is empty, so there is nothing to install
      remedy: "# List the cluster image first, such as labring/kubernetes:v1.29.9."
      kind: fixed
    virtual-address:
      that: _is_k3s or not (_pod_ranges + _service_ranges) | select('_contains', _virtual) | list
      message: sealos refuses a range of pods or services that holds its own virtual address, {{ _virtual }}
      remedy: "# Choose a smaller range, such as 10.96.0.0/22, or move the address with defaultVIP in spec.env."
      kind: fixed
    network-plugin:
      that: _plugin != 'cni' or _is_k3s or not _base
      message: no image of spec.image is known to bring a network plugin, and nodes are not Ready without one
      remedy: "# Add such an image, as labring/cilium after labring/helm."
      kind: unasserted
      warn_only: true
    helm-before-charts:
      that: _plugin not in ['calico', 'cilium'] or _images | map('regex_search', '/helm:|' ~ _plugin) | select
         | first == '/helm:'
      message: the image of {{ _plugin }} installs a chart, and no image before it brings helm
      remedy: "# List labring/helm before it in spec.image."
      kind: unasserted
      warn_only: true
    loaded:
      that: _has_bundle or not _unloaded
      message: "not found in this machine's image store, so sealos would pull: {{ _unloaded | join(', ') }}"
      remedy: "# Run sealos load -i ARCHIVE for each, or give gapcheck the archives with --bundle."
      kind: unasserted
      warn_only: true

levels:
  swap: installer-repairs
  os.selinux: installer-repairs
  net.firewall: installer-repairs
