format: 1
name: base-own-file
description: What the installers share that have a file and an SSH client of their own.
extends: kubernetes

roles: {control-plane: [], worker: [], etcd: [], balancer: [], registry: [], service: [], outside: []}
role_fallbacks: {etcd: null}
login: {jump_host: null}

defaults:
  # A profile that extends this gives _pods and _services, each as ranges with commas between them.
  _pod_ranges: "{{ _pods.split(',') | map('trim') | select | list }}"
  _service_ranges: "{{ _services.split(',') | map('trim') | select | list }}"

settings:
  uses_ansible: {default: false}
  main_daemon: {default: kubelet}
  address: {from: []}
  address_ipv6: {from: []}
  sets_hostname: {from: [], default: false}
  writes_kubelet_unit: {default: true}
  api_port: {from: [], default: 6443}
  endpoint_may_be_a_node: {default: true}
  balancer_address: {from: []}
  balancer_port: {from: []}
  local_balancer: {from: [], default: false}
  uses_virtual_address: {default: false}
  virtual_address: {from: []}
  runtime: {from: [], default: containerd}
  named_runtime: {from: [], default: "{{ _default_of_runtime }}"}
  network_plugin: {from: []}
  pod_cidr: {from: [], default: "{{ _pod_ranges | reject('search', ':') | list }}"}
  service_cidr: {from: [], default: "{{ _service_ranges | reject('search', ':') | list }}"}
  ipv4_stack: {from: [], default: "{{ _pod_ranges | reject('search', ':') | list | length > 0 }}"}
  ipv6_stack: {from: [], default: "{{ _pod_ranges | select('search', ':') | list | length > 0 }}"}
  pod_cidr_ipv6: {from: [], default: "{{ _pod_ranges | select('search', ':') | list }}"}
  service_cidr_ipv6: {from: [], default: "{{ _service_ranges | select('search', ':') | list }}"}
  node_prefix_ipv6: {from: [], default: 64}

requirements:
  packages: {rpm: [], deb: []}

levels:
  os.python: "off"
  etcd-count-even: warn
