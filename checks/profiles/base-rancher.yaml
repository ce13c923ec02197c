format: 1
name: base-rancher
description: What k3s and RKE2 share, whichever playbook installs them.
extends: kubernetes

# A profile that extends this gives these defaults:
#   _product     k3s or rke2
#   _servers     the names of the servers, the first one first
#   _written     the keys that its playbook writes into this host's config.yaml
#   _registries  its registries.yaml, if it writes one
#   _archives    the image archives that it brings to the node
#   _joins       the name or address at which the other nodes join
#   _version     the release, or empty text

roles:
  balancer: [haproxy, lb, loadbalancer, load_balancer]
  outside: []
role_fallbacks: {etcd: null}
role_conditions:
  control-plane: _is_server
  etcd: _is_server and not _is_on['disable-etcd'] and 'datastore-endpoint' not in _cluster and _embeds_etcd
login: {jump_host: null}

on_node:
  files:
    config: ["{{ _folder ~ '/config.yaml' if _keeps_config }}"]
    drop_ins: ["{{ _folder }}/config.yaml.d/*.yaml", "{{ _folder }}/config.yaml.d/*.yml"]
    registries: ["{{ _folder ~ '/registries.yaml' if _keeps_registries }}"]

defaults:
  _folder: /etc/rancher/{{ _product }}
  _flags: {}
  _keeps_config: false
  _keeps_registries: "{{ not _registries }}"
  _embeds_etcd: true
  _is_server: "{{ inventory_hostname in _servers }}"
  _is_first: "{{ _servers[:1] == [inventory_hostname] }}"
  _config: "{{ on_node.config | combine(_written, on_node.drop_ins, _flags) }}"
  # The first server's settings hold for the whole cluster.
  _cluster: >-
    {{ _config if _is_first or not _servers else on_first_server.config
       | combine(hostvars[_servers[0]]._written, on_first_server.drop_ins, hostvars[_servers[0]]._flags) }}
  _is_on:
    disable-etcd: "{{ _config.get('disable-etcd', false) | bool }}"
    disable-kube-proxy: "{{ _cluster.get('disable-kube-proxy', false) | bool }}"
  _data: "{{ _config.get('data-dir', '/var/lib/rancher/' ~ _product) | regex_replace('/+$', '') }}"
  _addresses: "{{ ([_config.get('node-ip', [])] | flatten | join(',')).split(',') | map('trim') | select | list }}"
  _pods: "{{ ([_cluster.get('cluster-cidr', '10.42.0.0/16')] | flatten | join(',')).split(',') | map('trim') | list }}"
  _services: >-
    {{ ([_cluster.get('service-cidr', '10.43.0.0/16')] | flatten | join(',')).split(',') | map('trim') | list }}
  _kubelet:
    "{{ dict([_config.get('kubelet-arg', [])] | flatten | join(' ') | regex_findall('([a-z][a-z-]*)=(\\S+)')) }}"
  _proxy:
    "{{ dict([_config.get('kube-proxy-arg', [])] | flatten | join(' ') | regex_findall('([a-z][a-z-]*)=(\\S+)')) }}"
  _server_names: >-
    {{ _servers + _servers | map('extract', hostvars) | map(attribute='ansible_host', default='') | select | list }}
  _tables: "{{ _registries or on_node.registries }}"
  _mirrors: "{{ _tables.get('mirrors') or {} }}"
  _default_registry: "{{ _cluster.get('system-default-registry', '') }}"
  _has_registry: "{{ true if _default_registry or 'docker.io' in _mirrors or '*' in _mirrors else false }}"
  _repository: "{{ _default_registry or 'docker.io' }}/rancher"
  # host:port of an outside database, from an address such as mysql://user:password@tcp(host:3306)/name.
  _databases: >-
    {{ _cluster.get('datastore-endpoint', '').split(',') | map('regex_replace', '^.*@|^[a-z]+://', '')
       | map('regex_search', '[A-Za-z0-9_.-]+:[0-9]+') | select | list }}
  _files_named: [audit-policy-file, pod-security-admission-config-file, token-file, agent-token-file, resolv-conf,
                 private-registry, datastore-cafile, datastore-certfile, datastore-keyfile, flannel-conf]
  _files_written: []
  _protects_kernel: "{{ _config.get('protect-kernel-defaults', false) | bool }}"
  _is_hardened_by_playbook: false
  _archive_folder: /var/lib/rancher/{{ _product }}/agent/images
  # A server that joins is held against the first in these. An absent key counts as its default.
  _shared: {cluster-cidr: 10.42.0.0/16, service-cidr: 10.43.0.0/16, cluster-domain: cluster.local,
            flannel-backend: vxlan, disable-network-policy: false, disable-helm-controller: false,
            disable-cloud-controller: false, embedded-registry: false, secrets-encryption: "{{ _product == 'rke2' }}"}
  _differing: >-
    {% set found = namespace(keys=[]) %}{% for key, usual in _shared.items()
       if [_config.get(key, usual)] | flatten | join(',') | lower != [_cluster.get(key, usual)] | flatten | join(',')
          | lower
    %}{% set found.keys = found.keys + [key] %}{% endfor %}{{ found.keys | join(', ') }}

settings:
  main_daemon: {default: "{{ _product }}"}
  address: {from: [], called: node-ip, default: "{{ _addresses | reject('search', ':') | first | default('') }}"}
  address_ipv6: {from: [], called: node-ip, default: "{{ _addresses | select('search', ':') | first | default('') }}"}
  access_address: {from: []}
  node_name: {from: [], called: node-name, default: "{{ _config.get('node-name', '') }}"}
  sets_hostname: {from: [], default: false}
  uses_kubeadm: {default: false}
  kubeadm_runs_etcd: {default: false}
  started_units: {default: []}
  selinux_package: {default: "{{ _product }}-selinux"}
  interfaces: {default: "{{ [_config.get('flannel-iface', '')] | select | list }}"}
  dialled_names: {default: "{{ [_joins] if _joins in _server_names and not _is_first else [] }}"}

  api_port: {from: [], default: 6443}
  api_admits_anonymous:
    from: []
    default: "{{ 'anonymous-auth=true' in _cluster.get('kube-apiserver-arg', '') | string }}"
  endpoint_may_be_a_node: {default: true}
  balancer_address: {from: [], default: "{{ '' if _joins in _server_names else _joins }}"}
  balancer_port: {from: []}
  balancer_name: {from: []}
  uses_virtual_address: {default: false}
  virtual_address: {from: []}
  local_balancer: {from: [], default: false}

  embeds_runtime:
    {default: "{{ not (_config.get('docker', false) | bool or 'container-runtime-endpoint' in _config) }}"}
  runtime: {from: [], default: "{{ 'docker' if _config.get('docker', false) | bool else 'containerd' }}"}
  named_runtime: {from: [], default: "{{ 'docker' if _config.get('docker', false) | bool else 'containerd' }}"}
  containerd_root: {from: [], called: data-dir, default: "{{ _data }}/agent/containerd"}
  containerd_snapshotter: {from: [], called: snapshotter, default: "{{ _config.get('snapshotter', 'overlayfs') }}"}
  rewrites_runtime_config: {default: "{{ _default_of_embeds_runtime }}"}
  registry_tables:
    called: registries.yaml
    default: "{{ {'mirrors': {}} | combine(_tables) if _default_of_embeds_runtime else '' }}"
  registry: {from: [gapcheck_registry], default: "{{ _default_registry }}"}
  image_folders: {default: ["{{ _data }}/agent/images"]}
  image_archives: {default: "{{ _archives }}"}

  kubelet_root: {from: [], default: "{{ _kubelet.get('root-dir', '/var/lib/kubelet') }}"}
  etcd_root: {from: [], called: data-dir, default: "{{ _data }}/server/db/etcd"}
  etcd_heartbeat_ms: {from: [], default: 500}
  download_root: {from: [], default: /tmp}
  bin_dir: {from: [], default: /usr/local/bin}
  program_folders: {default: ["{{ _data }}"]}

  kubernetes_version: {from: [], default: "{{ _version | regex_replace('[+-].*', '') }}"}
  swap_forbidden: {from: [], default: "{{ _kubelet.get('fail-swap-on', false) | bool }}"}
  proxy_mode: {from: [], default: "{{ _proxy.get('proxy-mode', 'iptables') }}"}
  pod_cidr: {from: [], called: cluster-cidr, default: "{{ _pods | reject('search', ':') | list }}"}
  service_cidr: {from: [], called: service-cidr, default: "{{ _services | reject('search', ':') | list }}"}
  ipv4_stack: {from: [], default: "{{ _pods | reject('search', ':') | list | length > 0 }}"}
  ipv6_stack: {from: [], default: "{{ _pods | select('search', ':') | list | length > 0 }}"}
  pod_cidr_ipv6: {from: [], called: cluster-cidr, default: "{{ _pods | select('search', ':') | list }}"}
  service_cidr_ipv6: {from: [], called: service-cidr, default: "{{ _services | select('search', ':') | list }}"}
  node_prefix_ipv6: {from: [], default: 64}
  max_pods: {from: [], default: "{{ _kubelet.get('max-pods', 110) }}"}
  cpu_manager_policy: {from: [], default: "{{ _kubelet.get('cpu-manager-policy', 'none') }}"}

ports:
  etcd-pod-metrics: {when: {kubeadm_runs_etcd: false}}
  etcd-http: {port: 2382, purpose: etcd's HTTP clients, address: 127.0.0.1, roles: [etcd]}
  local-proxy: {port: 6444, purpose: the proxy to the servers, address: 127.0.0.1, roles: [control-plane, worker]}
  streams: {port: 10010, purpose: containerd's streams, address: 127.0.0.1, roles: [control-plane, worker],
            when: {embeds_runtime: true}}
  proxy-health: {if: "not _is_on['disable-kube-proxy']"}
  proxy-metrics: {if: "not _is_on['disable-kube-proxy']"}
  cloud-controller:
    {port: 10258, purpose: cloud controller, address: 127.0.0.1, roles: [control-plane],
     if: "not _config.get('disable-cloud-controller', false) | bool"}
  embedded-registry:
    {port: 5001, purpose: embedded registry, roles: [control-plane, worker], from: [control-plane, worker],
     if: "_cluster.get('embedded-registry', false) | bool"}

supply:
  registries: {_repository: _has_registry and not _archives}

requirements:
  packages: {rpm: [], deb: []}
  leftovers: []
  edits:
    configuration: {path: "{{ _folder }}"}
    sysctls: null
    network-configuration: null
    network-plugins: null
  needs:
    named-file:
      kind: path
      items: _files_named | select('in', _config) | map('extract', _config) | reject('in', _files_written) | list
      because: config.yaml names it, and the service does not start without it
      remedy: "# Put ITEM on the node, or take it out of the configuration."
    database:
      kind: listener
      roles: [control-plane]
      items: _databases
      because: datastore-endpoint names it, and the server does not start without it
      remedy: "# Start the database at ITEM, and let the servers reach it."
    # The kubelet compares these, and sets none.
    kernel-defaults:
      kind: sysctl
      items: >-
        ['vm.overcommit_memory=1', 'vm.panic_on_oom=0', 'kernel.panic=10', 'kernel.panic_on_oops=1']
        if _protects_kernel else []
      because: with protect-kernel-defaults or the CIS profile, the service does not start on any other value
      remedy: |-
        grep -qsxF ITEM /etc/sysctl.d/90-kubelet.conf || echo ITEM >>/etc/sysctl.d/90-kubelet.conf
        sysctl -w ITEM
      repaired_if: _is_hardened_by_playbook
  asserts:
    servers:
      that: _servers | length > 0
      message: no host is in the group of the servers, so there is nothing to join
      remedy: "# Put one host, or three, into the servers' group."
      kind: unasserted
    same-on-every-server:
      that: not _is_server or _is_first or not _differing
      message: "{{ _differing }} is not as on the first server, which then refuses this one"
      remedy: "# Give every server the same value."
      kind: unasserted
    registry-without-path:
      that: "'/' not in _default_registry"
      message: system-default-registry is {{ _default_registry }}; no release takes a scheme, and older ones no path
      remedy: "# Write host or host:port. For a path, use a mirror with a rewrite in registries.yaml."
      warn_if: "'://' not in _default_registry"
      kind: unasserted
    same-families:
      that: >-
        'service-cidr' not in _cluster or 'cluster-cidr' not in _cluster or
        _pods | map('regex_search', '[.:]') | list == _services | map('regex_search', '[.:]') | list
      message: cluster-cidr and service-cidr do not have the same families of addresses in the same order
      remedy: "# Give both an IPv4 range, an IPv6 range, or the two in one order."
      kind: unasserted
    archives-where-they-are-read:
      that: not _archives or _archive_folder == _data ~ '/agent/images'
      message: the playbook puts the image archives into {{ _archive_folder }},
         and they are read from {{ _data }}/agent/images
      remedy: "# Remove data-dir, and mount or link the other disk at the usual place."
      kind: unasserted

levels:
  etcd-count-even: warn
