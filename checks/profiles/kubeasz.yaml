format: 1
name: kubeasz
description: easzlab/kubeasz 2 and 3, which installs binaries without kubeadm.
extends: kubernetes
recognised_by: [CLUSTER_NETWORK, CONTAINER_RUNTIME, kube_master, ex_lb, ex-lb]

vars_files: [config.yml]

tree:
  signs: [ezctl]

bundle:
  folders: [bin, down, roles/calico/templates]
  needs:
    control-machine:
      kind: control-program
      items: [bin/cfssl, bin/cfssljson, bin/kubectl]
      remedy: &programs >-
        # Run ./ezdown -D with an empty bin/, on a machine that has a network and this architecture, and copy bin/ here.
    etcd: {kind: program, roles: [etcd], items: [bin/etcd, bin/etcdctl], remedy: *programs}
    etcd-restore:
      {kind: program, roles: [etcd], items: [bin/etcdutl], named_in: roles/etcd/tasks/main.yml, remedy: *programs}
    # kubeasz takes the cluster's version from this program.
    api-server:
      {kind: program, roles: [control-plane], items: [bin/kube-apiserver], version: "{{ K8S_VER }}", remedy: *programs}
    control-plane:
      kind: program
      roles: [control-plane]
      items: [bin/kube-controller-manager, bin/kube-scheduler]
      version_of: bin/kube-apiserver
      remedy: *programs
    kubelet:
      kind: program
      roles: [control-plane, worker]
      items: [bin/kubelet, bin/kube-proxy, bin/kubectl]
      version_of: bin/kube-apiserver
      remedy: *programs
    # Where the inventory states such a version, the assert below says the same.
    kubelet-with-docker:
      kind: program
      roles: [control-plane, worker]
      when: _runtime == 'docker' and not _states_no_dockershim
      items: [bin/kubelet]
      too_new: {from: "1.24", because: kubeasz cannot run it with Docker}
      remedy: "# Set CONTAINER_RUNTIME to containerd."
    network-plugins:
      kind: program
      roles: [control-plane, worker]
      items: [[bin/cni-bin/host-local, bin/host-local], [bin/cni-bin/loopback, bin/loopback]]
      remedy: *programs
    containerd:
      kind: program
      roles: [control-plane, worker]
      when: _runtime == 'containerd'
      items:
        - bin/containerd-bin/containerd
        - bin/containerd-bin/containerd-shim-runc-v2
        - bin/containerd-bin/runc
        - [bin/crictl, bin/containerd-bin/crictl]
      remedy: *programs
    docker:
      kind: program
      roles: [control-plane, worker]
      when: _runtime == 'docker'
      items: [[bin/docker-bin/dockerd, bin/dockerd], [bin/docker-bin/docker, bin/docker]]
      remedy: *programs
    local-balancer:
      kind: program
      roles: [control-plane, worker]
      items: [bin/nginx]
      named_in: roles/kube-lb/tasks/main.yml
      remedy: *programs
    outer-balancer:
      kind: program
      roles: [balancer]
      items: [bin/nginx, bin/keepalived]
      named_in: roles/ex-lb/tasks/main.yml
      remedy: *programs
    time-server:
      kind: program
      roles: [control-plane, worker, etcd, balancer]
      when: groups['chrony'] | default([]) | length > 0
      items: [bin/chronyd]
      named_in: roles/chrony/tasks/main.yml
      remedy: *programs
    calico:
      kind: program
      roles: [control-plane, worker]
      when: _plugin == 'calico'
      items: [bin/calicoctl]
      remedy: *programs
    calico-manifest:
      kind: file
      roles: [control-plane]
      when: _plugin == 'calico' and calico_ver is defined
      items: ["roles/calico/templates/calico-{{ calico_ver.split('.')[:2] | join('.') }}.yaml.j2"]
      named_in: roles/calico/tasks/main.yml
      remedy: "# Set calico_ver in config.yml to a release for which this kubeasz has a manifest."
    cilium:
      kind: program
      roles: [control-plane, worker]
      when: _plugin == 'cilium'
      items: [bin/cilium, bin/hubble]
      named_in: roles/cilium/tasks/main.yml
      remedy: *programs
    harbor:
      kind: file
      when: "'harbor' in group_names and NEW_INSTALL | default(false) | bool"
      items: [bin/docker-compose, "down/harbor-offline-installer-{{ HARBOR_VER }}.tgz"]
      remedy: "# Run ./ezdown -R on a machine that has a network, and copy down/ here."
    packages:
      kind: packages
      roles: [control-plane, worker, etcd]
      when: INSTALL_SOURCE | default('online') == 'offline'
      items:
        # The second is its name before 3.6.
        - ["down/packages/{{ _system }}.tgz", "down/packages/basic_{{ _old_system }}.tar.gz"]
      # kubeasz goes on without them, which does no harm on a node that has them.
      warn_only: true
      remedy: "# Run ./ezdown -P {{ _system }} on a machine that has a network, and copy down/packages/ here."
    # ezdown pushes these from down/ to the registry from which the nodes pull.
    images:
      kind: image
      roles: [control-plane, worker]
      items:
        - "{{ SANDBOX_IMAGE | default('') | regex_replace('.*/', '') }}"
        - "{{ 'coredns:' ~ corednsVer if corednsVer is defined and dns_install | default('yes') == 'yes' }}"
        - "{{ 'k8s-dns-node-cache:' ~ dnsNodeCacheVer if ENABLE_LOCAL_DNS_CACHE | default(false) | bool }}"
        - "{{ 'metrics-server:' ~ metricsVer if metricsVer is defined and metricsserver_install == 'yes' }}"
      remedy: &images >-
        # Run ./ezdown -D on a machine that has a network and the nodes' architecture, and copy down/ here.
    calico-images:
      kind: image
      roles: [control-plane, worker]
      when: _plugin == 'calico' and calico_ver is defined
      items: ["cni:{{ calico_ver }}", "node:{{ calico_ver }}", "kube-controllers:{{ calico_ver }}"]
      remedy: *images
    other-network-images:
      kind: image
      roles: [control-plane, worker]
      items:
        - "{{ 'flannel:' ~ flannel_ver if _plugin == 'flannel' and flannel_ver is defined }}"
        - "{{ 'cilium:v' ~ cilium_ver | regex_replace('^v', '') if _plugin == 'cilium' and cilium_ver is defined }}"
        - "{{ 'kube-router:' ~ kube_router_ver if _plugin == 'kube-router' and kube_router_ver is defined }}"
        - "{{ 'kube-ovn:' ~ kube_ovn_ver if _plugin == 'kube-ovn' and kube_ovn_ver is defined }}"
      remedy: "# Run ./ezdown -X {{ _plugin }} on a machine that has a network, and copy down/ here."

defaults:
  k8s_nodename: ""
  _runtime: "{{ CONTAINER_RUNTIME | default('containerd') }}"
  _plugin: "{{ CLUSTER_NETWORK | default('calico') }}"
  _system: "{{ ansible_distribution | lower | replace(' ', '_') }}_{{ ansible_distribution_major_version }}"
  _old_system: >-
    {{ {'ubuntu_16': 'xenial', 'ubuntu_18': 'bionic', 'ubuntu_20': 'focal', 'debian_9': 'stretch', 'debian_10': 'buster',
        'redhat_7': 'centos7'}.get(_system, _system | replace('_', '')) }}
  _states_no_dockershim: "{{ K8S_VER | default('') | string is match('v?1[.](2[4-9]|[3-9][0-9])') }}"

settings:
  main_daemon: {default: kubelet}
  # A host's inventory name is the address that its daemons bind.
  address: {from: [inventory_hostname]}
  node_name:
    from: [K8S_NODENAME]
    default: "{{ k8s_nodename | replace('_', '-') | lower or 'k8s-' ~ inventory_hostname | replace('.', '-') }}"
  sets_hostname: {from: [ENABLE_SETTING_HOSTNAME], default: true}
  writes_hosts_file: {default: true}
  stops_firewall: {default: true}
  sets_up_time_sync: {from: [], default: "{{ groups['chrony'] | default([]) | length > 0 }}"}
  uses_kubeadm: {default: false}
  kubeadm_runs_etcd: {default: false}
  # It takes the address of its own registry from the session in which it runs.
  needed_environment: {default: [SSH_CLIENT]}
  writes_kubelet_unit: {default: true}
  runs_nodes_iptables: {default: true}
  started_units: {default: [kubelet.service, kube-proxy.service]}

  api_admits_anonymous: {from: [], default: false}
  api_port: {from: [SECURE_PORT], default: 6443}
  # On a master the proxy shares its port with the API server, which binds the node's address alone.
  local_balancer: {from: [], default: true}
  balancer_address: {from: []}
  balancer_port: {from: [EX_APISERVER_PORT]}
  deploys_balancer: {default: true}
  uses_virtual_address: {from: [], default: "{{ EX_APISERVER_VIP is defined }}"}
  virtual_address: {from: [EX_APISERVER_VIP]}

  runtime: {from: [CONTAINER_RUNTIME]}
  docker_root: {from: [DOCKER_STORAGE_DIR]}
  containerd_root: {from: [CONTAINERD_ROOT_DIR, CONTAINERD_STORAGE_DIR]}
  rewrites_runtime_config: {default: true}
  kubelet_root: {from: [KUBELET_ROOT_DIR]}
  etcd_root: {from: [ETCD_DATA_DIR]}
  bin_dir: {default: /opt/kube/bin}
  download_root: {from: [], default: /opt/kube}

  kubernetes_version: {from: [K8S_VER]}
  network_plugin: {from: [CLUSTER_NETWORK], default: calico}
  calico_backend: {from: [CALICO_NETWORKING_BACKEND], default: bird}
  flannel_backend: {from: [FLANNEL_BACKEND]}
  proxy_mode: {from: [PROXY_MODE]}
  pod_cidr: {from: [CLUSTER_CIDR], default: 172.20.0.0/16}
  service_cidr: {from: [SERVICE_CIDR], default: 10.68.0.0/16}
  node_prefix: {from: [NODE_CIDR_LEN]}
  max_pods: {from: [MAX_PODS]}

  # Offline, the packages come in the installer's own archive.
  packages: {default: "{{ [] if INSTALL_SOURCE | default('online') == 'offline' else '' }}"}
  nfs:
    default: "{{ nfs_server ~ ':' ~ nfs_path if nfs_provisioner_install | default(false) | bool else '' }}"

ports:
  outer-balancer: {port: balancer_port, purpose: the outer API balancer, roles: [balancer]}

requirements:
  packages:
    rpm: [bash-completion, conntrack-tools, ipset, ipvsadm, libseccomp, nfs-utils, psmisc, rsync, socat]
    deb: [bash-completion, conntrack, ipset, ipvsadm, jq, libseccomp2, nfs-common, psmisc, rsync, socat]
  leftovers:
    - /etc/kubernetes/ssl/*
    - /etc/kubernetes/kubelet.kubeconfig
    # With this marker in place, kubeasz skips the whole preparation of the node.
    - /opt/kubeasz_prepare_tasks
  control_disk_gib: 5
  filled_in: {cluster_dir: true, "*_VER": true, "*_ver": true, "*Ver": true, SANDBOX_IMAGE: true}
  edits:
    hosts: {path: /etc/hosts}
    swap: {path: /etc/fstab, if_line: swap}
    programs: {path: "{{ bin_dir | default('/opt/kube/bin') }}"}
  asserts:
    dockershim:
      that: not (_runtime == 'docker' and _states_no_dockershim)
      message: kubeasz cannot run Kubernetes {{ K8S_VER }} with Docker; 1.23 is the last release that it can
      remedy: "# Set CONTAINER_RUNTIME to containerd."
  distributions: {fedora: "0", alinux: "2", sles: "0", opensuse-leap: "0"}

levels:
  swap: installer-repairs
  os.selinux: installer-repairs
  net.firewall: installer-repairs
