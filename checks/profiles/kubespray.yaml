format: 1
name: kubespray
description: kubernetes-sigs/kubespray, with its old or new group names.
extends: kubernetes
recognised_by: [kube_control_plane, k8s_cluster, k8s-cluster, calico_rr, calico-rr, kube_network_plugin,
                etcd_member_name]

# As its own ansible.cfg says, which gapcheck reads only when run in kubespray's folder.
login:
  pipelining: true

defaults:
  kube_proxy_mode: ipvs
  container_manager: containerd
  etcd_deployment_type: host
  dns_mode: coredns
  resolvconf_mode: host_resolvconf
  cert_management: script
  cloud_provider: ""

settings:
  node_name: {from: [kube_override_hostname, inventory_hostname]}
  sets_hostname: {default: true}
  needs_name_server:
    default: >-
      {{ not upstream_dns_servers | default([]) and not disable_host_nameservers | default(false) | bool
         and dns_mode in ['coredns', 'coredns_dual'] }}
  installer_no_proxy:
    default: "{{ no_proxy | default('') if http_proxy | default('') or https_proxy | default('') else '' }}"
  node_local_dns: {default: true}
  rewrites_runtime_config: {default: true}
  passes_docker_flags: {default: true}

ports:
  node-local-dns-health:
    {port: 9254, purpose: node-local DNS health, roles: [control-plane, worker], when: {node_local_dns: true}}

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
    {anolis: null, fedora: "0", flatcar: "0", amzn: "2", uos: "0", uniontech: "0", sles: "0", opensuse-leap: "0",
     opensuse-tumbleweed: "0", clear-linux-os: "0"}
  asserts:
    network-plugin:
      that: >-
        kube_network_plugin in ['calico', 'flannel', 'cloud', 'cilium', 'cni', 'kube-ovn', 'kube-router', 'macvlan',
                                'custom_cni', 'none', 'weave', 'canal', 'contiv']
      message: kubespray knows no kube_network_plugin "{{ kube_network_plugin }}"
      remedy: "# Use calico, flannel, cilium, kube-ovn, kube-router, macvlan, cloud, cni, custom_cni or none."
    proxy-mode:
      that: kube_proxy_mode in ['iptables', 'ipvs', 'nftables']
      message: kubespray knows no kube_proxy_mode "{{ kube_proxy_mode }}"
      remedy: "# Use iptables, ipvs or nftables."
    runtime:
      that: container_manager in ['docker', 'crio', 'containerd']
      message: kubespray knows no container_manager "{{ container_manager }}"
      remedy: "# Use containerd, crio or docker."
    etcd-deployment:
      that: etcd_deployment_type in ['host', 'docker', 'kubeadm']
      message: kubespray knows no etcd_deployment_type "{{ etcd_deployment_type }}"
      remedy: "# Use host, kubeadm or docker."
    etcd-in-docker:
      that: etcd_deployment_type != 'docker' or container_manager == 'docker'
      message: etcd_deployment_type is docker, but container_manager is {{ container_manager }}
      remedy: "# Set etcd_deployment_type to host."
    etcd-group:
      that: groups['etcd'] | default([]) | length > 0 or etcd_deployment_type == 'kubeadm' or 'etcd' not in groups
      message: the group etcd is empty
      remedy: "# List the etcd members, or set etcd_deployment_type to kubeadm."
    dns-mode:
      that: dns_mode in ['coredns', 'coredns_dual', 'manual', 'none', 'kubedns', 'dnsmasq_kubedns']
      message: kubespray knows no dns_mode "{{ dns_mode }}"
      remedy: "# Use coredns, coredns_dual, manual or none."
    resolvconf-mode:
      that: resolvconf_mode in ['docker_dns', 'host_resolvconf', 'none']
      message: kubespray knows no resolvconf_mode "{{ resolvconf_mode }}"
      remedy: "# Use host_resolvconf, docker_dns or none."
    cert-management:
      that: cert_management in ['script', 'none', 'vault']
      message: kubespray knows no cert_management "{{ cert_management }}"
      remedy: "# Use script or none."
    external-cloud:
      that: >-
        cloud_provider != 'external'
        or external_cloud_provider | default('') in ['hcloud', 'huaweicloud', 'oci', 'openstack', 'vsphere', 'manual']
      message: cloud_provider is external, but external_cloud_provider names no provider that kubespray knows
      remedy: "# Set external_cloud_provider to hcloud, huaweicloud, oci, openstack, vsphere or manual."
    retired-values:
      that: >-
        kube_network_plugin not in ['weave', 'canal', 'contiv'] and dns_mode not in ['kubedns', 'dnsmasq_kubedns']
        and cert_management != 'vault' and (cloud_provider or '') in ['', 'external']
      message: only old releases accept this kube_network_plugin, dns_mode, cert_management or cloud_provider
      remedy: "# Compare these variables with inventory/sample of the release that you will run."
      warn_only: true
    retired-variables:
      that: kubelet_static_pod_path is not defined and eviction_hard_control_plane is not defined
      message: kubespray 2.31 and later refuse kubelet_static_pod_path and eviction_hard_control_plane
      remedy: "# Remove them from the inventory."
      warn_only: true
    booleans:
      that: >-
        [download_run_once | default(false), download_always_pull | default(false), helm_enabled | default(false),
         openstack_lbaas_enabled | default(false)] | select('string') | list | length == 0
      message: download_run_once, download_always_pull, helm_enabled or openstack_lbaas_enabled is text, not a boolean
      remedy: "# Set them in group_vars, without quotes. In an INI file or after -e name=, true is text."
    download-localhost:
      that: download_run_once | default(false) | bool or not download_localhost | default(false) | bool
      message: download_localhost is on without download_run_once
      remedy: "# Set download_run_once to true."
    kata:
      that: container_manager != 'docker' or not kata_containers_enabled | default(false) | bool
      message: kata_containers_enabled does not work with Docker
      remedy: "# Set container_manager to containerd or crio."
    gvisor:
      that: container_manager == 'containerd' or not gvisor_enabled | default(false) | bool
      message: gvisor_enabled needs containerd
      remedy: "# Set container_manager to containerd."
    containerd-version:
      that: >-
        container_manager != 'containerd' or containerd_version | default('latest') in ['latest', 'edge', 'stable']
        or containerd_version | string is version('1.3.7', '>=')
      message: containerd_version {{ containerd_version }} is older than 1.3.7
      remedy: "# Remove containerd_version, to get the release's default."
    cilium-owner:
      that: kube_network_plugin != 'cilium' or kube_owner | default('kube') == 'root'
      message: current releases of kubespray refuse Cilium unless kube_owner is root
      remedy: "# Set kube_owner to root."
      warn_only: true
    external-ca:
      that: not (kube_external_ca_mode | default(false) | bool and auto_renew_certificates | default(false) | bool)
      message: auto_renew_certificates cannot work with kube_external_ca_mode
      remedy: "# Set auto_renew_certificates to false."

levels:
  swap: installer-repairs
  os.selinux: installer-repairs
