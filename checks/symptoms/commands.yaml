# What the confirming command is made of.

# An installer that wraps another comes before it.
installers:
  - profile: kubekey4
    files: [inventory.yaml, config.yaml]
    signs: |
      task [*](*) run failed
      [Playbook * ] {start|finish}
  - profile: kubekey
    files: [config-sample.yaml]
    signs: |
      {Pipeline] execute|Module] exec failed|[GreetingsModule]|Greetings, KubeKey|/kubekey/|.kubekey.local}
      {lb.kubesphere.local|Failed to exec command: sudo -E|./kk create|./kk add|./kk init}
      exec failed after # {retries|retires}
  - profile: sealos
    files: [Clusterfile]
    signs: |
      {sealos run|sealos apply|sealos add|sealos.hub|/var/lib/sealos|Applied to cluster error|failed to run checker}
      in {Create|Scale|Install}Processor
  - profile: k0s
    files: [k0sctl.yaml]
    signs: "{k0sctl|k0s[|k0scontroller|k0sworker|/var/lib/k0s|Running phase:}"
  - profile: tos
    signs: "{transwarp|Waiting TOS|启动 TOS|/etc/tos/}"
  - profile: choerodon
    signs: |
      {choerodon|c7nctl|/kubeadm-ha|kubeadm-ansible|90-init-cluster.yml}
      TASK [{prepare/|base/|etcd/install|etcd/certificates|kube-certificates}
  - profile: kubeasz
    signs: |
      {kubeasz|ezctl|easzctl|easzlab|/opt/kube/bin}
      TASK [{prepare|deploy|kube-node|kube-master|kube-lb|ex-lb|cluster-addon} :
  - profile: kubesphere
    signs: "{ks-installer|kubesphere-all-|kubesphere-system|/kubesphere/playbooks|/kubesphere/results}"
  - profile: kubespray
    signs: |
      {kubespray|/tmp/releases|calico_crds_}
      TASK [{kubernetes/|kubernetes-apps|container-engine/|bootstrap-os|download :|network_plugin/|system_packages}
      TASK [{validate_inventory|etcd : Configure|etcd : Gen_certs|etcdctl_etcdutl}
  - profile: rke2-lablabs
    signs: "{lablabs.rke2|ansible-role-rke2}"
  - profile: rke2
    signs: "{rke2[|rke2-server|rke2-agent|rancher/rke2|Starting rke2|+rke2r|TASK [rke2|rke2-selinux}"
  - profile: k3s
    signs: "{k3s[|k3s.service|k3s-agent|k3s-server|rancher/k3s|Starting k3s|get.k3s.io|TASK [k3s|k3s-selinux}"

needs:
  - argument: --installer-dir DIR
    checks: [inventory.roles, download, bundle, registry, repo, control.tools, os.supported, os.python]
    profiles: [kubespray, choerodon, kubeasz, kubesphere]
  - argument: --installer-dir DIR
    checks: [download, bundle.files]
    leading: true
    profiles: [kubernetes]
  # The others' bundles are in their own folders, or named by their inventories.
  - argument: --bundle PATH
    checks: [bundle]
    leading: true
    profiles: [kubernetes, kubespray, choerodon, tos, kubekey, kubekey4, sealos]
  - argument: -e gapcheck_registry=HOST:PORT
    checks: [registry]
    profiles: [kubernetes, tos, kubesphere, kubeasz, rke2, rke2-lablabs, k3s, k0s, sealos]
  - argument: -e gapcheck_images=FILE
    checks: [registry.images]
    leading: true
    profiles: [kubernetes, tos, kubesphere, kubeasz, rke2, rke2-lablabs, k3s, k0s, sealos]
  - argument: -e gapcheck_packages=NAME
    checks: [repo.packages]
    leading: true
    profiles: [kubernetes]
  - argument: -e gapcheck_api_endpoint=HOST:PORT
    checks: [lb]
    leading: true
    profiles: [kubernetes]
  - argument: -e kube_version=VERSION
    checks: [kernel.version, kernel.cgroups, docker.cgroup, fleet.version]
    profiles: [kubernetes, kubespray]
  - argument: --adding NEW_NODES
    checks: [fleet.version]
  - argument: --kubeconfig FILE
    checks: [cluster]
  - argument: -e gapcheck_nfs=SERVER:/EXPORT
    checks: [nfs]
