format: 1
name: kubesphere
description: KubeSphere 2's installer, which wraps kubespray, and its ks-installer on an existing cluster.
extends: kubernetes
recognised_by: [local-registry, ks_version]

vars_files: [vars.yml, plugin-qingcloud.yaml, common.yaml]

tree:
  # Of the offline package. The online one has nothing that gapcheck reads.
  signs: [Repos]

bundle:
  folders: [Repos]
  needs:
    packages:
      kind: packages
      roles: [control-plane, worker, etcd, registry]
      when: _os_id in ['centos', 'ubuntu']
      items: ["Repos/{{ _os_id }}-{{ _os_release }}-*.iso"]
      remedy: >-
        # Put the package ISO for {{ _os_id }} {{ _os_release }} into Repos/, or give the node a release that has one
        there.
    packages-of-other-systems:
      kind: packages
      roles: [control-plane, worker, etcd, registry]
      when: _os_id not in ['centos', 'ubuntu']
      items: ["Repos/{{ _os_id }}-{{ _os_release }}-*.iso"]
      warn_only: true
      remedy: "# The offline package serves CentOS and Ubuntu. Give the node a repository of its own."
    images:
      kind: image-archive
      items: [Repos/images-*/k8s_images.tar, Repos/images-*/ks_minimal_images.tar]
      # These are the names of 2.1; other releases divide the images otherwise.
      warn_only: true
      remedy: "# Unpack the offline package again, and watch for a full disk."

defaults:
  kube_version: v1.16.7
  kube_proxy_mode: ipvs
  _os_id: "{{ ansible_distribution | lower }}"
  # The name of an Ubuntu image goes on with its point release.
  _os_release: "{{ ansible_distribution_version }}{{ '*' if _os_id == 'ubuntu' else '' }}"

settings:
  writes_hosts_file: {default: true}
  sets_hostname: {default: true}
  # The kubespray inside it runs kubeadm with every preflight error ignored.
  ignored_preflights: {default: [all]}
  runtime: {default: docker}
  rewrites_runtime_config: {default: true}
  passes_docker_flags: {default: true}
  kubeadm_runs_etcd: {default: false}
  writes_kubelet_unit: {default: true}
  calico_backend: {default: bird}
  deploys_registry: {default: "{{ groups['local-registry'] | default([]) | length > 0 }}"}
  nfs:
    default: "{{ nfs_server ~ ':' ~ nfs_path if nfs_client_enabled | default(false) | bool else '' }}"

ports:
  controller-manager: {port: 10252, purpose: controller manager, roles: [control-plane]}
  scheduler: {port: 10251, purpose: scheduler, roles: [control-plane]}
  console: {port: 30880, purpose: KubeSphere console, roles: [control-plane, worker]}
  node-exporter: {port: 9100, purpose: node exporter, roles: [control-plane, worker], from: [control-plane, worker]}
  registry:
    {port: 5000, purpose: the installer's registry, roles: [registry], from: [control-plane, worker],
     when: {deploys_registry: true}}
  package-mirror:
    {port: 5080, purpose: the installer's package mirror, roles: [registry], from: [control-plane, worker, etcd],
     when: {deploys_registry: true}}

requirements:
  packages:
    rpm: [conntrack-tools, curl, ebtables, ipset, ipvsadm, openssl, rsync, socat, unzip]
    deb: [conntrack, curl, ebtables, ipset, ipvsadm, openssl, rsync, socat, unzip]
  disk_gib: {runtime: 30, download: 2}
  control_disk_gib: 5
  edits:
    hosts: {path: /etc/hosts}
    users: {path: /etc/passwd, unless_line: "^kube:"}
    swap: {path: /etc/fstab, if_line: "^[^#]*[[:space:]]swap[[:space:]]"}
    sysctls: {path: /etc/sysctl.d/99-sysctl.conf}
  distributions: {centos: "7.4", rhel: "7.4", rocky: null, almalinux: null, ol: null, anolis: null, kylin: null,
                  openeuler: null}
  architectures: [x86_64]
  asserts:
    balancer:
      that: >-
        groups['kube-master'] | default([]) | length < 2 or (loadbalancer_apiserver | default({})).address is defined
      message: KubeSphere refuses several masters without loadbalancer_apiserver
      remedy: "# Set loadbalancer_apiserver.address and .port in common.yaml, to a balancer that you run."
    default-storage:
      that: >-
        local_volume_enabled is not defined
        or [local_volume_enabled and local_volume_is_default_class | default(false),
            nfs_client_enabled | default(false) and nfs_client_is_default_class | default(false),
            ceph_rbd_enabled | default(false) and ceph_rbd_is_default_class | default(false),
            glusterfs_provisioner_enabled | default(false) and glusterfs_provisioner_is_default_class | default(false),
            qingcloud_csi_enabled | default(false) and qingcloud_csi_is_default_class | default(false),
            neonsan_csi_enabled | default(false) and neonsan_csi_is_default_class | default(false)]
           | select | list | length == 1
      message: exactly one enabled storage plug-in must be the default class
      remedy: "# In common.yaml, set NAME_enabled and NAME_is_default_class to true for one plug-in alone."
  cluster: {min_version: "1.15", max_version: "1.17", min_helm: "2.10", max_helm: "2", broken_helm: [2.16.0, 2.16.5]}

levels:
  swap: installer-repairs
  os.selinux: installer-repairs
  cluster.storage: fail
