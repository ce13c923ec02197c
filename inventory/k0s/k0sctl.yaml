# gapcheck check -i inventory/k0s/k0sctl.yaml
apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
spec:
  hosts:
    - role: controller
      k0sBinaryPath: k0s
      ssh: {address: 192.0.2.11, user: "${K0S_USER:-deploy}"}
    - role: worker
      k0sBinaryPath: k0s
      ssh: {address: 192.0.2.21, user: "${K0S_USER:-deploy}"}
      files:
        - {src: k0s-airgap-bundle-v1.33.3+k0s.0-amd64, dstDir: /var/lib/k0s/images}
  k0s:
    version: v1.33.3+k0s.0
