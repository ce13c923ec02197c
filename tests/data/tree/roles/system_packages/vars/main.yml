pkgs:
  socat: []
  conntrack-tools: ["{{ ansible_os_family == 'RedHat' }}"]
  ipvsadm: ["{{ kube_proxy_mode == 'ipvs' }}", "{{ 'k8s_cluster' in group_names }}"]
