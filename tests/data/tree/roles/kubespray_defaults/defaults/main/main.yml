kube_version: "{{ (kubelet_checksums['amd64'] | dict2items)[0].key }}"
container_manager: containerd
kube_network_plugin: cni
kube_proxy_mode: ipvs
helm_enabled: false
supported_systems: [Rocky, Debian, Ubuntu]
