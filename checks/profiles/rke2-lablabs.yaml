format: 1
name: rke2-lablabs
description: lablabs/ansible-role-rke2, which installs RKE2.
extends: base-rke2
selected_by: ["rke2_*"]

role_conditions:
  worker: _is_server or group_names | intersect([rke2_agents_group_name, 'agents', 'agent', 'worker']) | length > 0

defaults:
  rke2_servers_group_name: masters
  rke2_agents_group_name: workers
  rke2_cluster_group_name: k8s_cluster
  rke2_version: v1.25.3+rke2r1
  rke2_architecture: amd64
  rke2_data_path: /var/lib/rancher/rke2
  rke2_ha_mode: false
  rke2_ha_mode_keepalived: true
  rke2_ha_mode_kubevip: false
  rke2_airgap_mode: false
  rke2_airgap_implementation: download
  rke2_airgap_copy_sourcepath: local_artifacts
  rke2_airgap_copy_additional_tarballs: []
  rke2_artifact_url: https://github.com/rancher/rke2/releases/download/
  rke2_install_bash_url: https://get.rke2.io
  rke2_artifact_path: /rke2/artifact
  rke2_install_script_dir: /var/tmp
  rke2_artifact:
    - sha256sum-{{ rke2_architecture }}.txt
    - rke2.linux-{{ rke2_architecture }}.tar.gz
    - rke2-images.linux-{{ rke2_architecture }}.tar.zst
  rke2_cis_profile: ""
  rke2_custom_registry_mirrors: []
  rke2_custom_registry_configs: []
  _version: "{{ rke2_version or '' }}"
  # Playbooks of a site's own have the same prefix, and often these groups.
  _servers: >-
    {{ groups[rke2_servers_group_name] | default(groups['servers']) | default(groups['server'])
       | default(groups['master']) | default([]) }}
  _newline: "\n"
  _runs_from: "{{ rke2_install_script_dir }}"
  _join_port: "{{ rke2_api_private_port | default(9345) if rke2_api_private_ip is defined else 9345 }}"
  # Each option is a line of YAML, or a mapping.
  _options: "{{ (rke2_server_options if _is_server else rke2_agent_options) | default([], true) }}"
  _written: >-
    {{ {'data-dir': rke2_data_path, 'node-name': rke2_node_name | default(inventory_hostname),
        'cni': rke2_cni | default('canal'), 'snapshotter': rke2_snapshotter | default('overlayfs'),
        'profile': rke2_cis_profile if 'cis' in rke2_cis_profile else '',
        'ingress-controller': rke2_ingress_controller | default('ingress-nginx'),
        'disable-kube-proxy': disable_kube_proxy | default(false),
        'disable-cloud-controller': rke2_disable_cloud_controller | default(false),
        'kubelet-arg': rke2_kubelet_arg | default([]), 'kube-proxy-arg': rke2_kube_proxy_arg | default([]),
        'cluster-cidr': rke2_cluster_cidr | default('10.42.0.0/16'),
        'service-cidr': rke2_service_cidr | default('10.43.0.0/16')}
       | combine(_options | select('string') | join(_newline) | from_yaml or {}, _options | select('mapping') | list) }}
  _is_hardened_by_playbook: "{{ rke2_cis_profile | length > 0 }}"
  _joins: "{{ rke2_api_private_ip | default(rke2_api_ip) | default('') }}"
  _registries: >-
    {% set all = namespace(mirrors={}) %}{% for it in rke2_custom_registry_mirrors
    %}{% set all.mirrors = all.mirrors | combine({it.name: {'endpoint': it.endpoint | default([]),
                                                           'rewrite': it.rewrite | default('') | from_yaml}})
    %}{% endfor %}{{ {'mirrors': all.mirrors,
       'configs': rke2_custom_registry_configs | items2dict(key_name='endpoint', value_name='config')}
       if rke2_custom_registry_mirrors or rke2_custom_registry_configs else {} }}
  _mode: "{{ rke2_airgap_implementation if rke2_airgap_mode | bool else 'online' }}"
  _source: >-
    {{ rke2_airgap_copy_sourcepath | _located([playbook_dir, playbook_dir ~ '/files', inventory_dir]) }}
  _release_url: "{{ rke2_artifact_url }}/{{ rke2_version }}"
  _from: "{{ {'copy': _source, 'download': _release_url, 'exists': 'file://' ~ rke2_artifact_path}.get(_mode, '') }}"
  _artifacts: "{{ rke2_artifact | map('regex_replace', '^', _from ~ '/') | list if _from else [] }}"
  _further_archives: >-
    {{ rke2_airgap_copy_additional_tarballs | map('regex_replace', '^', _source ~ '/') | list
       if _mode in ['copy', 'download'] else [] }}
  # The install script takes a plugin's archive from among them only beside the combined one.
  _has_combined: "{{ rke2_artifact | select('match', 'rke2-images[.]linux') | list | length > 0 }}"
  _archives:
    "{{ (_artifacts | select('search', '/rke2-images[^/]*$') | list if _has_combined else []) + _further_archives }}"
  _archive_folder: "{{ rke2_tarball_images_path | default(rke2_data_path ~ '/agent/images') }}"
  _claims_address: "{{ rke2_ha_mode | bool and (rke2_ha_mode_keepalived | bool or rke2_ha_mode_kubevip | bool) }}"

settings:
  # The install script gives fapolicyd rules for the usual folders.
  stops_fapolicyd: {default: "{{ _data is match('/var/lib/rancher') }}"}
  architecture: {called: rke2_architecture, default: "{{ rke2_architecture if _from }}"}
  interfaces:
    {default: "{{ [rke2_interface | default('')] | select | list if _claims_address and _is_server else [] }}"}
  # The role takes the first server's address unless it is told another, so the address is often one of theirs.
  balancer_address: {called: rke2_api_ip}
  uses_virtual_address: {default: "{{ _claims_address }}"}
  virtual_address: {from: [rke2_api_ip]}
  registry_tables: {called: rke2_custom_registry_mirrors and rke2_custom_registry_configs}
  download_root: {default: "{{ rke2_artifact_path }}"}

supply:
  further:
    release: {enabled: "{{ _mode != 'download' }}"}
    carried-script:
      {carried: true, enabled: "{{ _mode != 'download' }}", url: https://get.rke2.io, groups: "{{ group_names }}"}
    script: {enabled: "{{ _mode == 'download' }}", url: "{{ rke2_install_bash_url }}", groups: "{{ group_names }}"}
    artifacts: {enabled: "{{ _mode == 'download' }}", url: "{{ _artifacts }}", groups: "{{ group_names }}"}
  packages:
    installs:
      keepalived:
        {when: _is_server and rke2_ha_mode | bool and rke2_ha_mode_keepalived | bool, rpm: [keepalived],
         deb: [keepalived]}

bundle:
  folders: ["{{ _source if _mode == 'copy' or _further_archives }}"]
  needs:
    script:
      kind: file
      when: _mode == 'copy'
      items: ["{{ _source }}/rke2.sh"]
      remedy: "# Save https://get.rke2.io as rke2.sh in rke2_airgap_copy_sourcepath."
    artifacts:
      kind: file
      when: _mode == 'copy'
      items: ["{{ _artifacts }}"]
      listed_in: "{{ _source }}/sha256sum-{{ rke2_architecture }}.txt"
      remedy: "# Put the files of rke2_artifact, all of one release, into rke2_airgap_copy_sourcepath."
    kube-vip:
      kind: imported-image
      roles: [control-plane]
      when: _claims_address and not rke2_ha_mode_keepalived | bool and 'ghcr.io' not in _mirrors and '*' not in _mirrors
        and rke2_kubevip_image | default('ghcr.io/') is match('ghcr.io/')
      items: [[kube-vip/kube-vip, "*kube-vip*"]]
      remedy: "# Save rke2_kubevip_image to an archive, and name that in rke2_airgap_copy_additional_tarballs."
    archives:
      kind: image-archive
      items: ["{{ _further_archives }}"]
      remedy: "# Put the archives of rke2_airgap_copy_additional_tarballs into rke2_airgap_copy_sourcepath."

requirements:
  # The install script refuses to put a tarball beside the RPMs.
  leftovers: [/usr/bin/rke2]
  min_ansible: "2.10"
  ansible_modules: [netaddr]
  needs:
    artifacts:
      kind: path
      items: >-
        rke2_artifact | map('regex_replace', '^', rke2_artifact_path ~ '/') | list
        + [rke2_install_script_dir ~ '/rke2.sh']
        if _mode == 'exists' else []
      because: with rke2_airgap_implementation exists, the role expects it on the node
      remedy: "# Copy the release's file to ITEM."
  asserts:
    offline:
      that: _mode != 'online'
      message: rke2_airgap_mode is off, so every node fetches RKE2 from the internet
      remedy: "# Set rke2_airgap_mode to true, and rke2_airgap_implementation to copy."
      kind: unasserted
      warn_only: true
    combined-archive:
      that: not _from or _has_combined or not rke2_artifact | select('match', 'rke2-images') | list
      message: rke2_artifact has no rke2-images.linux archive, so the install script leaves its other archives unused
      remedy: "# Move them to rke2_airgap_copy_additional_tarballs."
      kind: unasserted
      warn_if: _has_registry or _further_archives
    mode:
      that: _mode in ['online', 'copy', 'download', 'exists']
      message: the role has no rke2_airgap_implementation {{ _mode }}, and would bring no file
      remedy: "# Choose copy, download or exists."
      kind: unasserted
    cluster-group:
      that: rke2_cluster_group_name in groups or rke2_servers_group_name not in groups
      message: the role counts the hosts of the group {{ rke2_cluster_group_name }}, which the inventory lacks
      remedy: "# Make a group of that name, with the servers' and the agents' groups as its children."
      kind: unasserted
    virtual-address:
      that: not _claims_address or rke2_api_ip is defined
      message: rke2_ha_mode is on without rke2_api_ip, so the first server's own address would move between the servers
      remedy: "# Set rke2_api_ip to a free address in the servers' network."
      kind: unasserted
    one-way-to-claim:
      that: not (rke2_ha_mode | bool and rke2_ha_mode_keepalived | bool and rke2_ha_mode_kubevip | bool)
      message: rke2_ha_mode_kubevip is ignored while rke2_ha_mode_keepalived is on, as it is by default
      remedy: "# Set rke2_ha_mode_keepalived to false."
      kind: unasserted
      warn_only: true
