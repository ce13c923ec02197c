format: 1
name: k3s
description: k3s-io/k3s-ansible, which installs k3s.
extends: base-rancher
selected_by: [k3s_cluster, k3s_version]

role_conditions:
  worker: _is_server or group_names | intersect([agent_group, 'node', 'k3s_worker']) | length > 0
login: {pipelining: true}

defaults:
  server_group: server
  agent_group: agent
  api_port: 6443
  k3s_server_location: /var/lib/rancher/k3s
  manage_firewall: true
  use_external_database: false
  _product: k3s
  _version: "{{ k3s_version | default('', true) }}"
  _keeps_config: "{{ _is_older or not _is_server and agent_config_yaml is undefined }}"
  # The playbook's older releases, and its best-known fork, have master and node.
  _servers: "{{ groups[server_group] | default(groups['master']) | default(groups['k3s_master']) | default([]) }}"
  _is_older: "{{ server_group not in groups }}"
  _embeds_etcd: >-
    {{ not use_external_database | bool and (_servers | length > 1 or _cluster.get('cluster-init', false) | bool) }}
  _written: "{{ (server_config_yaml if _is_server else agent_config_yaml) | default('') | from_yaml or {} }}"
  _arguments: >-
    {{ _known_parts('extra_server_args' if _is_server else 'extra_agent_args') | replace('"', '') | replace("'", '') }}
  _pairs: >-
    {{ _arguments | regex_findall('(?:^|\s)--([a-z][a-z0-9-]*)(?:[= ] *([^-\s]\S*))?')
       | rejectattr(1, 'search', '[?]$') | list }}
  _flags: >-
    {{ dict(_pairs | map('first') | zip(_pairs | map('last') | map('default', true, true))) | combine(
       {'kubelet-arg': _pairs | selectattr(0, 'eq', 'kubelet-arg') | map('last') | list} if 'kubelet-arg' in _arguments
          else {}) }}
  _registries: "{{ registries_config_yaml | default('') | from_yaml or {} }}"
  _joins: "{{ api_endpoint | default(apiserver_endpoint) | default('') }}"
  _airgap: >-
    {{ airgap_dir | default('')
       | _located([inventory_dir, inventory_dir ~ '/playbooks', playbook_dir, playbook_dir ~ '/playbooks']) }}
  _archives: >-
    {{ query('fileglob', _airgap ~ '/*.tar', _airgap ~ '/*.tar.gz', _airgap ~ '/*.tar.zst') if _airgap else [] }}
  _architecture: "{{ {'aarch64': 'arm64', 'armv7l': 'arm'}.get(ansible_architecture | default(''), 'amd64') }}"
  _release: https://github.com/k3s-io/k3s/releases/download/{{ _version | replace('+', '%2B') }}
  _backend: "{{ _cluster.get('flannel-backend', 'vxlan') }}"
  _server_flags: [cluster-cidr, service-cidr, cluster-dns, cluster-domain, cluster-init, tls-san, disable,
                  flannel-backend, write-kubeconfig-mode, datastore-endpoint, disable-network-policy,
                     secrets-encryption]

settings:
  stops_firewall: {default: "{{ manage_firewall | bool and not _is_older }}"}
  brings_selinux_package:
    default: "{{ not _airgap or query('fileglob', _airgap ~ '/k3s-selinux*.rpm') | length > 0 }}"
  started_units: {default: "{{ ['k3s.service' if _is_server else 'k3s-agent.service'] }}"}
  runs_nodes_iptables: {default: "{{ not _config.get('prefer-bundled-bin', false) | bool }}"}
  reloaded_sysctl_file: {default: /etc/sysctl.conf}
  api_open_paths: {default: [/ping, /cacerts]}
  api_port: {called: https-listen-port, default: "{{ _cluster.get('https-listen-port', 6443) }}"}
  balancer_address: {called: api_endpoint}
  balancer_port: {called: api_port, default: "{{ api_port }}"}
  # The fork claims apiserver_endpoint with kube-vip.
  uses_virtual_address: {default: "{{ api_endpoint is undefined and apiserver_endpoint is defined }}"}
  virtual_address: {from: [apiserver_endpoint]}
  containerd_root: {default: "{{ _data if 'data-dir' in _config else k3s_server_location }}/agent/containerd"}
  registry_tables: {called: registries_config_yaml}
  network_plugin: {from: [], default: "{{ 'cni' if _backend == 'none' else 'flannel' }}"}
  flannel_backend: {from: [], called: flannel-backend, default: "{{ _backend | replace('-native', '') }}"}

ports:
  wireguard:
    {port: 51820, protocol: udp, purpose: Flannel WireGuard, roles: [control-plane, worker],
     from: [control-plane, worker], when: {flannel_backend: wireguard}}

bundle:
  folders: ["{{ _airgap }}"]
  needs:
    install-script:
      kind: file
      when: _airgap
      items: ["{{ _airgap }}/k3s-install.sh"]
      remedy: "# Save https://get.k3s.io as k3s-install.sh in airgap_dir; without it the playbook goes to the internet."
    program:
      kind: program
      when: _airgap
      items: [["{{ _airgap }}/k3s-{{ _architecture }}", "{{ _airgap }}/k3s"]]
      remedy: "# Put the release's program into airgap_dir, as k3s or k3s-{{ _architecture }}."
    selinux:
      kind: file
      when: _airgap and query('fileglob', _airgap ~ '/k3s-selinux*.rpm')
      items: ["{{ _airgap }}/container-selinux*.rpm"]
      # The node may have it already.
      warn_only: true
      remedy: "# Put it beside k3s-selinux, which needs it and is installed with every repository turned off."
    archives:
      kind: image-archive
      items: ["{{ _archives }}"]
      remedy: &archive "# Put the release's k3s-airgap-images-{{ _architecture }}.tar.zst into airgap_dir."
    images:
      kind: imported-image
      when: not _has_registry and _default_of_embeds_runtime
      items: [[rancher/mirrored-pause, "k3s-airgap-images*"], [rancher/mirrored-coredns-coredns, "k3s-airgap-images*"]]
      remedy: *archive

supply:
  further:
    release:
      carried: true
      enabled: "{{ _version != '' }}"
      groups: "{{ group_names }}"
      url:
        - https://get.k3s.io
        - "{{ _release }}/k3s{{ {'amd64': '', 'arm': '-armhf'}.get(_architecture, '-arm64') }}"
        - "{{ _release }}/k3s-airgap-images-{{ _architecture }}.tar.zst"
  packages:
    installs:
      selinux-tools: {when: ansible_distribution == 'Ubuntu' and not _is_older, deb: [policycoreutils]}
      further-modules:
        when: ansible_os_family == 'RedHat' and ansible_distribution_major_version == '10' and not _is_older
        rpm: ["{{ 'kernel-uek-modules-extra' if ansible_distribution == 'OracleLinux' else 'kernel-modules-extra' }}"]

requirements:
  min_ansible: "2.15"
  ansible_modules: [netaddr]
  disk_gib: {runtime: 4, kubelet: 1, etcd: 1}
  memory_mib: {control-plane: 1024, worker: 450}
  architectures: [x86_64, aarch64, armv7l]
  distributions: {sles: "15", opensuse-leap: "15", fedora: "0", raspbian: "10", arch: "0"}
  edits:
    sysctls: {path: /etc/sysctl.conf}
    sudo: {path: /etc/sudoers, rpm_only: true, if_line: secure_path}
  asserts:
    endpoint:
      that: _is_older or api_endpoint is defined and _version
      message: "{{ 'api_endpoint' if _version else 'k3s_version' }} is not set, and the playbook has no default for it"
      remedy: "# Set k3s_version to the release, and api_endpoint to the first server's address or a balancer's."
      kind: unasserted
      # It is often given on the playbook's command line.
      warn_only: true
    cluster-group:
      that: _is_older or 'k3s_cluster' in groups
      message: the inventory has no group k3s_cluster, so the playbook prepares no node and copies no file
      remedy: "# Make that group, with the servers' and the agents' groups as its children."
      kind: unasserted
      warn_if: not _airgap
    port:
      that: _joins not in _server_names or api_port | int == _cluster.get('https-listen-port', 6443) | int
      message: nodes join at port {{ api_port }}, and api_port does not move the server there
      remedy: "# Give server_config_yaml the line https-listen-port, with the same number as api_port."
      kind: unasserted
    flags-of-an-agent:
      that: _is_server or not _server_flags | intersect(_flags | list)
      message: >-
        extra_agent_args has --{{ _server_flags | intersect(_flags | list) | first }}, which only a server knows;
        the agent exits at once
      remedy: "# Move that flag to extra_server_args."
      kind: unasserted
    database:
      that: not use_external_database | bool or 'datastore-endpoint' in _cluster
      message: use_external_database is on and no datastore-endpoint is set,
         so each server would be a cluster of its own
      remedy: "# Add --datastore-endpoint to extra_server_args, or turn use_external_database off."
      kind: unasserted
    backend:
      that: _backend in ['vxlan', 'host-gw', 'wireguard-native', 'none']
      message: k3s has no flannel-backend {{ _backend }}
      remedy: "# Choose vxlan, host-gw, wireguard-native or none."
      kind: unasserted
      warn_if: _version is match('v?1[.](1[0-9]|2[0-6])[.]')
    offline:
      that: _airgap
      message: airgap_dir is not set, so every node fetches k3s from the internet
      remedy: "# Set airgap_dir to a folder with k3s, k3s-install.sh and the image archive."
      kind: unasserted
      warn_only: true

levels:
  # k3s then takes a copy of its own.
  iptables-missing: "off"
