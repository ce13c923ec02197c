apiVersion: kubekey.kubesphere.io/v1
kind: Config
spec:
  kubernetes:
    kube_version: v1.33.4
  image_registry:
    type: docker-registry
  download:
    fetch: false
