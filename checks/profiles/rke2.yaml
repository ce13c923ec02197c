format: 1
name: rke2
description: rancherfederal/rke2-ansible, which installs RKE2.
extends: base-rke2
selected_by: [rke2_servers, rke2_agents, cluster_rke2_config]

role_conditions:
  worker: _is_server or 'rke2_agents' in group_names
login: {pipelining: true}

defaults:
  rke2_install_version: ""
  rke2_kubernetes_api_server_host: ""
  rke2_install_local_tarball_path: ""
  rke2_install_tarball_url: ""
  rke2_images_local_tarball_path: []
  rke2_images_urls: []
  rke2_force_tarball_install: false
  rke2_registry_config_file_path: ""
  rke2_audit_policy_config_file_path: ""
  rke2_pod_security_admission_config_file_path: ""
  _version: "{{ rke2_install_version or '' }}"
  _servers: "{{ groups['rke2_servers'] | default([]) }}"
  # The role adds a block to the node's config.yaml, and leaves the rest of it.
  _keeps_config: true
  _keeps_registries: "{{ not rke2_registry_config_file_path }}"
  _written: >-
    {{ cluster_rke2_config | default(rke2_config) | default({}, true)
       | combine(group_rke2_config | default({}, true), host_rke2_config
          | default({}, true), list_merge='prepend_rp') }}
  _is_hardened_by_playbook: "{{ _written.get('profile', '') is match('cis') }}"
  _joins: "{{ rke2_kubernetes_api_server_host or _servers | first | default('') }}"
  _folders: ["{{ playbook_dir }}", "{{ playbook_dir }}/files", "{{ inventory_dir }}"]
  _tarball: "{{ rke2_install_local_tarball_path | _located(_folders) }}"
  _local_archives: "{{ [rke2_images_local_tarball_path] | flatten | select | map('_located', _folders) | list }}"
  _archives: "{{ _local_archives + [rke2_images_urls] | flatten | select | list }}"
  _registries_file: "{{ rke2_registry_config_file_path | _located(_folders) }}"
  _registries: >-
    {{ (lookup('file', _registries_file) | from_yaml or {}) if _registries_file and query('fileglob', _registries_file)
       else {} }}
  _settings_files: >-
    {{ [rke2_registry_config_file_path, rke2_systemd_env_config_file_path | default('')]
       + ([rke2_audit_policy_config_file_path, rke2_pod_security_admission_config_file_path] if _is_server else []) }}
  _copied: "{{ _settings_files | select | map('_located', _folders) | list }}"
  _files_written: >-
    {{ [_folder ~ '/audit-policy.yaml' if rke2_audit_policy_config_file_path or not _is_server else '',
        _folder ~ '/pod-security-admission-config.yaml' if rke2_pod_security_admission_config_file_path
           or not _is_server else '',
        _folder ~ '/registries.yaml' if rke2_registry_config_file_path else ''] }}
  _has_tarball: "{{ true if _tarball or rke2_install_tarball_url else false }}"
  _runs_from: "{{ tarball_tmp_dir | default('/tmp') if _has_tarball else '' }}"
  _has_own_repository: "{{ 'rpm.rancher.io' not in rke2_versioned_yum_repo.baseurl | default('rpm.rancher.io') }}"
  # On Red Hat's family.
  _by_rpm: "{{ not _has_tarball and not rke2_force_tarball_install | bool }}"

settings:
  stops_firewall: {default: true}
  stops_fapolicyd: {default: true}
  configures_network_manager: {default: true}
  cloud_setup: {default: disabled}
  brings_selinux_package: {default: "{{ _by_rpm }}"}
  balancer_address: {called: rke2_kubernetes_api_server_host}
  registry_tables: {called: the file of rke2_registry_config_file_path}

supply:
  further:
    tarball:
      {enabled: "{{ rke2_install_tarball_url != '' }}", url: "{{ rke2_install_tarball_url }}",
       groups: "{{ group_names }}"}
    archives:
      {enabled: "{{ rke2_images_urls | length > 0 }}", url: "{{ rke2_images_urls }}", groups: "{{ group_names }}"}
  packages:
    repositories:
      common:
        {when: _by_rpm and _has_own_repository, id: rancher-rke2-common, file: rancher-rke2-common,
         variable: rke2_common_yum_repo.baseurl}
      versioned:
        {when: _by_rpm and _has_own_repository, id: rancher-rke2, file: rancher-rke2,
         variable: rke2_versioned_yum_repo.baseurl}
    installs:
      rke2:
        when: _by_rpm and _has_own_repository
        rpm: ["{{ 'rke2-server' if _is_server else 'rke2-agent' }}"]
        repository: rancher-rke2
      unpacking: {when: _has_tarball, rpm: [tar], deb: [tar]}

bundle:
  folders: ["{{ _tarball }}", "{{ _local_archives }}", "{{ _copied }}"]
  needs:
    tarball:
      kind: file
      items: ["{{ _tarball }}"]
      remedy: "# Put the release's rke2.linux-{{ _architecture }}.tar.gz where rke2_install_local_tarball_path says."
    archives:
      kind: image-archive
      items: ["{{ _local_archives }}"]
      remedy: "# Put the release's image archives where rke2_images_local_tarball_path says."
    settings:
      kind: file
      items: ["{{ _copied }}"]
      remedy: "# Put the file there, or correct the variable that names it, whose name ends in _config_file_path."

requirements:
  asserts:
    offline:
      that: _has_tarball or _by_rpm and _has_own_repository
      message: neither a tarball nor a repository of the site's is named, so RKE2 is fetched from the internet
      remedy: "# Set rke2_install_local_tarball_path, and rke2_images_local_tarball_path or a registry."
      kind: unasserted
      warn_only: true
    older-settings:
      that: not rke2_config | default({})
      message: the role's releases since 2.0 overwrite rke2_config with their own
      remedy: "# Rename it to cluster_rke2_config, group_rke2_config or host_rke2_config."
      kind: unasserted
      warn_only: true
