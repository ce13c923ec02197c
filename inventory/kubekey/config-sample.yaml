# gapcheck check -i inventory/kubekey/config-sample.yaml --bundle kubesphere.tar.gz
apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
metadata:
  name: sample
spec:
  hosts:
    - {name: node1, address: 192.0.2.11, user: deploy}
    - {name: node2, address: 192.0.2.21, user: deploy}
    - {name: node3, address: 192.0.2.22, user: deploy}
  roleGroups:
    etcd: [node1]
    control-plane: [node1]
    worker: ["node[2:3]"]
  kubernetes:
    version: v1.28.15
    containerManager: containerd
  network:
    plugin: calico
  registry:
    privateRegistry: 192.0.2.30:5000
    insecureRegistries: [192.0.2.30:5000]
    namespaceOverride: kubesphereio
