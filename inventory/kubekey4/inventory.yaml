# gapcheck check -i inventory/kubekey4/inventory.yaml -i inventory/kubekey4/config.yaml --bundle artifact.tgz
apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
metadata:
  name: sample
spec:
  hosts:
    node1: {connector: {host: 192.0.2.11, user: deploy}, internal_ipv4: 192.0.2.11}
    node2: {connector: {host: 192.0.2.21, user: deploy}, internal_ipv4: 192.0.2.21}
    depot: {connector: {host: 192.0.2.30, user: deploy}, internal_ipv4: 192.0.2.30}
  groups:
    k8s_cluster: {groups: [kube_control_plane, kube_worker]}
    kube_control_plane: {hosts: [node1]}
    kube_worker: {hosts: [node2]}
    etcd: {hosts: [node1]}
    image_registry: {hosts: [depot]}
