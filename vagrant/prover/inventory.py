"""The one inventory that gapcheck judges and the install follows."""

import images
from places import NODES, REGISTRY
from trial import Trial


def inventory(trial: Trial) -> str:
    variables = {
        "ansible_user": "vagrant",
        "ansible_ssh_private_key_file": "key",
        "ansible_ssh_common_args": "-o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=known_hosts",
        "kube_version": images.kubernetes_version(),
        "container_manager": "containerd",
        "kube_network_plugin": "cni",
        "kube_proxy_mode": "iptables",
        "kube_pods_subnet": "10.233.64.0/18",
        "kube_service_addresses": "10.233.0.0/18",
        "override_system_hostname": "False",
        "gapcheck_packages": repr(["conntrack"]),
        "gapcheck_registry": REGISTRY,
        "gapcheck_images": repr(list(images.catalogue())),
    }
    lines = [f"{name} ansible_host={NODES[name]} ip={NODES[name]}" for name in trial.nodes]
    lines += ["[kube_control_plane]", "node1", "[etcd]", "node1", "[kube_node]", *trial.nodes]
    if "node2" in trial.nodes:
        lines += ["[haproxy]", "node2"]
        variables["gapcheck_api_endpoint"] = f"{NODES['node2']}:8383"
    lines += ["[all:vars]", *(f"{name}={value}" for name, value in (variables | trial.variables).items())]
    return "\n".join(lines) + "\n"
