format: 1
name: choerodon
description: Choerodon's installers, TimeBye/kubeadm-ha and the older choerodon/kubeadm-ansible.
extends: kubernetes
recognised_by: [lb_mode, lb_kube_apiserver_port, kube_pod_subnet, kube-worker, del-node, kube_lego_email]

vars_files: [vars, variables.yaml]

# kubeadm-ha's.
tree:
  signs: [90-init-cluster.yml, roles/prepare/variables]
  playbook: 90-init-cluster.yml
  roles: [prepare/variables]

tasks:
  results:
    systemctl status docker | grep running || echo "not running":
      {stdout: "{{ 'active (running)' if 'dockerd' in ansible_running_runtimes else 'not running' }}"}
    systemctl status containerd | grep running || echo "not running":
      {stdout: "{{ 'active (running)' if 'containerd' in ansible_running_runtimes else 'not running' }}"}
  judged_by:
    divisibleby 2: inventory.roles
    ansible_memtotal_mb: node.resources
    ansible_processor: node.resources
    ansible_kernel: kernel.version
    ansible_service_mgr: os.init

supply:
  # It has no table of downloads. These are the images without which no node becomes ready.
  further:
    pause:
      &image {container: true, enabled: true, if_role: prepare/variables, groups: [kube-master, kube-worker, etcd],
              repo: "{{ pod_infra_container_image }}"}
    etcd: {<<: *image, groups: [etcd], repo: "{{ etcd_image }}"}
    kube-apiserver: {<<: *image, groups: [kube-master], repo: "{{ kube_image_repository }}/kube-apiserver:v{{ kube_version }}"}
    kube-controller-manager:
      {<<: *image, groups: [kube-master], repo: "{{ kube_image_repository }}/kube-controller-manager:v{{ kube_version }}"}
    kube-scheduler: {<<: *image, groups: [kube-master], repo: "{{ kube_image_repository }}/kube-scheduler:v{{ kube_version }}"}
    kube-proxy:
      &pod {container: true, enabled: true, if_role: prepare/variables, groups: [kube-master, kube-worker],
            repo: "{{ kube_image_repository }}/kube-proxy:v{{ kube_version }}"}
    coredns: {<<: *pod, repo: "{{ coredns_image }}"}
    chrony: {<<: *image, enabled: "{{ chrony_enabled | bool }}", repo: "{{ chrony_image }}"}
    balancer:
      {<<: *image, groups: "{{ ['lb'] if lb_kube_apiserver_ip is defined else ['kube-master', 'kube-worker'] }}",
       enabled: "{{ lb_mode != 'slb' }}", repo: "{{ lookup('vars', 'lb_' ~ lb_mode ~ '_image') }}"}
    keepalived:
      {<<: *image, groups: [lb], enabled: "{{ lb_kube_apiserver_ip is defined and lb_mode != 'slb' }}",
       repo: "{{ lb_keepalived_image }}"}
    calico-cni:
      {<<: *pod, enabled: &calico "{{ network_plugins_enabled | bool and network_plugin == 'calico' }}",
       repo: "{{ calico_cni_image }}"}
    calico-node: {<<: *pod, enabled: *calico, repo: "{{ calico_node_image }}"}
    calico-typha: {<<: *pod, enabled: *calico, repo: "{{ calico_typha_image }}"}
    calico-controllers: {<<: *pod, enabled: *calico, repo: "{{ calico_kube_controllers_image }}"}
    flannel:
      {<<: *pod, enabled: "{{ network_plugins_enabled | bool and network_plugin == 'flannel' }}", repo: "{{ flannel_image }}"}
    flannel-cni:
      {<<: *pod, repo: "{{ flannel_cni_plugin_image }}",
       enabled: "{{ network_plugins_enabled | bool and network_plugin == 'flannel' and flannel_cni_plugin_image is defined }}"}
  groups:
    kube-master: [new-master]
    kube-worker: [new-worker]
    etcd: [new-etcd]
  packages:
    environment:
      {http: "{{ http_proxy | default('') }}", https: "{{ https_proxy | default('') }}",
       exempt: "{{ no_proxy | default('') }}"}
    proxy: {http: http_proxy, https: https_proxy}
    installs:
      containerd:
        {when: is_kubeadm_ha | bool, rpm: [containerd.io], deb: [containerd.io], repository: docker-ce-stable}
      docker:
        when: is_kubeadm_ha | bool and container_manager | default('containerd') == 'docker'
        rpm: &docker [docker-ce, docker-ce-cli]
        deb: *docker
        repository: docker-ce-stable
      kubernetes:
        when: is_kubeadm_ha | bool
        rpm: &kubernetes [kubectl, kubelet, kubeadm]
        deb: *kubernetes
        repository: kubernetes
    pins:
      # The packages have had the revision 1.1 since they moved to a repository for each minor release.
      kubelet: &release
        {variable: kube_version, rpm: "{{ kube_version }}",
         deb: "{{ kube_version }}-{{ '1.1' if kube_version is version('1.28', '>=') else '00' }}"}
      kubeadm: *release
      kubectl: *release
      kubernetes-cni: {variable: kube_cni_version}
      containerd.io:
        {variable: containerd_version, rpm: "{{ containerd_version.split('-')[0] }}", deb: "{{ containerd_version }}"}
      docker-ce: &engine {variable: docker_version, rpm: "{{ docker_version }}", deb: "5:{{ docker_version }}*"}
      docker-ce-cli: *engine
    repositories:
      base: {when: base_yum_repo | default(''), id: base, file: base, variable: base_yum_repo, replaces_all: true}
      epel:
        {when: is_kubeadm_ha | bool and ansible_distribution != 'openEuler', id: epel, file: epel,
         variable: epel_yum_repo}
      docker:
        {when: is_kubeadm_ha | bool, id: docker-ce-stable, file: docker-ce, variable: docker_yum_repo,
         options: {enabled: "0"}}
      kubernetes:
        {when: is_kubeadm_ha | bool, id: kubernetes, file: kubernetes, variable: kubernetes_yum_repo,
         options: {enabled: "0"}}
      base-apt: {when: base_apt_repo | default(''), id: base, variable: base_apt_repo, source: "{{ base_apt_repo }}"}
      docker-apt:
        {when: is_kubeadm_ha | bool, id: docker-ce-stable, variable: docker_apt_repo, source: "{{ docker_apt_repo }}"}
      kubernetes-apt:
        {when: is_kubeadm_ha | bool, id: kubernetes, variable: kubernetes_apt_repo, source: "{{ kubernetes_apt_repo }}"}

defaults:
  # kubeadm-ansible calls its workers kube-node; kubeadm-ha calls them kube-worker.
  is_kubeadm_ha: "{{ 'kube-node' not in groups }}"
  lb_mode: nginx

settings:
  main_daemon: {default: kubelet}
  address: {default: "{{ ansible_host | default(inventory_hostname) if is_kubeadm_ha | bool else '' }}"}
  node_name: {from: [inventory_hostname]}
  sets_hostname: {from: [], default: "{{ not is_kubeadm_ha | bool }}"}
  writes_hosts_file: {default: true}
  stops_firewall: {from: [firewalld_disabled, is_kubeadm_ha]}
  sets_up_time_sync: {from: [chrony_enabled]}
  time_zone: {from: [timezone]}
  kubeadm_runs_etcd: {default: false}
  started_units: {default: [kubelet.service, crond.service, cron.service]}
  skips_asserts: {from: [skip_verify_node]}

  balancer_address: {from: [lb_kube_apiserver_ip]}
  balancer_port: {from: [lb_kube_apiserver_port], default: 8443}
  deploys_balancer: {default: "{{ lb_mode != 'slb' }}"}
  uses_virtual_address: {from: [], default: "{{ lb_kube_apiserver_ip is defined and lb_mode != 'slb' }}"}
  virtual_address: {from: [lb_kube_apiserver_ip]}
  local_balancer: {from: []}
  local_balancer_port: {from: [lb_kube_apiserver_port], default: "{{ 8443 if is_kubeadm_ha | bool else 6443 }}"}
  local_balancer_health_port:
    {from: [lb_kube_apiserver_healthcheck_port], default: "{{ 8081 if is_kubeadm_ha | bool else '' }}"}
  local_balancer_on_control_planes: {from: [is_kubeadm_ha]}
  haproxy_config: {default: /etc/kubernetes/plugins/lb-config/haproxy.cfg}

  runtime: {default: "{{ 'containerd' if is_kubeadm_ha | bool else 'docker' }}"}
  docker_root: {from: [docker_storage_dir]}
  rewrites_runtime_config: {default: true}
  kubelet_root: {from: [kubelet_root_dir, kube_storage_dir]}

  network_plugin: {from: [network_plugin], default: "{{ 'calico' if is_kubeadm_ha | bool else 'flannel' }}"}
  calico_backend: {from: [calico_backend], default: bird}
  flannel_backend: {from: [flannel_backend]}
  proxy_mode: {default: iptables}
  pod_cidr:
    {from: [kube_pod_subnet], default: "{{ '10.244.0.0/18' if is_kubeadm_ha | bool else kube_pods_subnet }}"}
  service_cidr:
    from: [kube_service_subnet]
    default: "{{ '10.244.64.0/18' if is_kubeadm_ha | bool else kube_service_addresses }}"
  max_pods: {from: [kube_max_pods]}

ports:
  balancer:
    {port: balancer_port, purpose: the API balancer, roles: [balancer], from: [control-plane, worker],
     when: {uses_virtual_address: true}}

requirements:
  packages:
    rpm: [conntrack-tools, curl, ipset, ipvsadm, libseccomp, nfs-utils, socat]
    deb: [conntrack, curl, ipset, ipvsadm, libseccomp2, nfs-common, socat]
  disk_gib: {runtime: 30}
  control_tools: [ansible-playbook]
  cpus: {control-plane: 2, worker: 2}
  memory_mib: {control-plane: 1741, worker: 3482}
  refuses_other_distributions: true
  distributions: {almalinux: null, ubuntu: "20.04", debian: "11"}
  edits:
    hosts: {path: /etc/hosts}
    swap: {path: /etc/fstab, if_line: "^[^#]*[[:space:]]swap[[:space:]]"}
    yum: {path: /etc/yum.conf, if: is_kubeadm_ha | bool, rpm_only: true, must_exist: true}
    repositories: {path: /etc/yum.repos.d, rpm_only: true}
  asserts:
    workers:
      kind: skippable
      that: groups['kube-worker'] | default(['unknown']) | length > 0
      message: the group kube-worker is empty
      remedy: "# List at least one host in kube-worker; a master can be a worker too."
    new-etcd:
      kind: skippable
      that: groups['new-etcd'] | default([]) | length < 2
      message: kubeadm-ha adds one etcd member at a time
      remedy: "# Leave one host in new-etcd."
    balancer-mode:
      kind: skippable
      that: lb_mode in ['nginx', 'haproxy', 'slb', 'openresty', 'envoy']
      message: kubeadm-ha knows no lb_mode "{{ lb_mode }}"
      remedy: "# Use nginx, haproxy or slb."
    balancer-address:
      kind: skippable
      that: lb_kube_apiserver_ip is defined or (lb_mode != 'slb' and groups['lb'] | default([]) | length == 0)
      message: lb_kube_apiserver_ip is not set, though lb_mode is slb or the group lb has hosts
      remedy: "# Set lb_kube_apiserver_ip to the balancer's address."
    balancer-pair:
      kind: skippable
      that: lb_kube_apiserver_ip is not defined or lb_mode == 'slb' or groups['lb'] | default([]) | length > 1
      message: keepalived needs at least two hosts in the group lb
      remedy: "# Add hosts to lb, or remove lb_kube_apiserver_ip to get a proxy on each node."
    proxy-mode:
      kind: skippable
      that: kube_proxy_mode | default('iptables') in ['iptables', 'ipvs']
      message: kubeadm-ha knows no kube_proxy_mode "{{ kube_proxy_mode }}"
      remedy: "# Use iptables or ipvs."
    runtime:
      kind: skippable
      that: container_manager | default('containerd') in ['containerd', 'docker']
      message: kubeadm-ha knows no container_manager "{{ container_manager }}"
      remedy: "# Use containerd or docker."
  cluster: {min_version: "1.10", storage_class: nfs-provisioner}

levels:
  swap: installer-repairs
  os.selinux: installer-repairs
