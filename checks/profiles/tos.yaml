format: 1
name: tos
description: Transwarp TOS, which Transwarp Manager installs. It is described from users' installation logs.
extends: kubernetes
recognised_by: [tos_master, tos_node]

roles:
  control-plane: [tos_master, kube_control_plane, kube-master, kube_master, control-plane, master, masters]
  worker: [tos_node, kube_node, kube-node, worker, workers, node, nodes]
  zookeeper: [zookeeper]
  licence: [license, licence]
  guardian: [guardian]

role_fallbacks:
  zookeeper: control-plane
  licence: control-plane
  guardian: control-plane

# Its ranges and network plugin are not known. Set these variables to have them checked.
defaults:
  kube_apiserver_port: 8553
  kube_service_addresses: null
  kube_pods_subnet: null
  kube_network_plugin: null

settings:
  sets_hostname: {default: false}
  needs_peer_names: {default: true}
  uses_kubeadm: {default: false}
  kubeadm_runs_etcd: {default: false}
  local_balancer: {default: true}
  local_balancer_port: {default: 6443}
  local_balancer_on_control_planes: {default: true}
  haproxy_config: {default: /etc/tos/conf/haproxy.cfg}
  runtime: {default: docker}
  proxy_mode: {default: iptables}
  deploys_registry: {default: true}

ports:
  plain-api: {port: 8080, purpose: the API server's plain port, roles: [control-plane]}
  etcd-client: {port: 4001, purpose: etcd clients, roles: [etcd], from: [control-plane, etcd]}
  etcd-peer: {port: 4002, purpose: etcd peers, roles: [etcd], from: [etcd]}
  controller-manager: {port: 10252, purpose: controller manager, roles: [control-plane]}
  scheduler: {port: 10251, purpose: scheduler, roles: [control-plane]}
  proxy-health: null
  proxy-metrics: null
  registry: {port: 5000, purpose: the TOS registry, roles: [registry], from: [control-plane, worker]}
  registry-ui: {port: 8081, purpose: the TOS registry's pages, roles: [registry]}
  zookeeper-client:
    {port: 2181, purpose: ZooKeeper clients, roles: [zookeeper], from: [control-plane, worker, zookeeper]}
  zookeeper-quorum: {port: 2888, purpose: ZooKeeper followers, roles: [zookeeper], from: [zookeeper]}
  zookeeper-election: {port: 3888, purpose: ZooKeeper elections, roles: [zookeeper], from: [zookeeper]}
  zookeeper-jmx: {port: 9911, purpose: ZooKeeper JMX, roles: [zookeeper]}
  licence-client: {port: 2291, purpose: licence service clients, roles: [licence], from: [control-plane, worker]}
  licence-quorum: {port: 2988, purpose: licence service followers, roles: [licence], from: [licence]}
  licence-election: {port: 3988, purpose: licence service elections, roles: [licence], from: [licence]}
  licence-jmx: {port: 9922, purpose: licence service JMX, roles: [licence]}
  guardian: {port: 8380, purpose: Guardian, roles: [guardian]}
  guardian-cluster: {port: 7800, purpose: Guardian, roles: [guardian]}
  guardian-ldap: {port: 10389, purpose: Guardian's directory, roles: [guardian]}
  guardian-kerberos: {port: 1088, purpose: Guardian's Kerberos, roles: [guardian]}

requirements:
  packages: {rpm: [], deb: []}
  leftovers:
    - /opt/kubernetes/manifests-multi/*.manifest
    - /srv/kubernetes/*
    - /etc/tos/*

levels:
  # ZooKeeper's members find each other by name.
  host.resolves: fail
  # Transwarp Manager does not use Ansible.
  os.python: warn
