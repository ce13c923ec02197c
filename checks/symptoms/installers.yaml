# What RKE2, k3s, KubeKey, sealos and k0sctl say in words of their own.
symptoms:
  - title: The node is not prepared for RKE2's CIS profile
    why: With a profile, RKE2 needs a user and group etcd and four kernel parameters, and sets none of them.
    checks: [install.config]
    profile: rke2
    match: |
      missing required * unknown {user|group} etcd
      invalid kernel parameter value

  - title: The configuration that lies on the node cannot be used
    why: config.yaml, a drop-in or registries.yaml is not valid YAML, or names a file or database that is not there.
    checks: [install.config]
    profile: k3s
    match: |
      level=fatal msg=yaml: {line #|unmarshal errors}
      failed to {parse|read} * /etc/rancher/{k3s|rke2}/
      {/etc/rancher/k3s/|/etc/rancher/rke2/|registries.yaml} * yaml: {line #|unmarshal errors}
      creating storage endpoint: * {dial tcp|Access denied|authentication failed}

  - title: The installer refuses a setting
    why: The inventory has a value, or a pair of values, that this installer does not take.
    checks: [inventory.roles]
    match: |
      multus must be used alongside another primary cni selection
      may only provide multiple values if multus is the first value
      critical configuration value mismatch between servers
      level=fatal msg=flag provided but not defined
      The number of {master/control-plane|etcd} cannot be 0
      You cannot set up the internal load balancer and the LB address at the same time
      No SHA256 found for * is not supported
      Either internal_ipv4 or internal_ipv6 must be specified
      failed to look up k0s version online
      {Calico version not supported|Removed variables present|configuration variable is deprecated, please}
      is not allowed for the selected Kubernetes version
      {This version of KubeKey only supports|Invalid etcd deployment type}
      The {specified container manager|network plugin} * is not supported. Please
      {The specified etcd version is too old|Unsupported Kubernetes version|this version of kubeadm only supports}
      {configuration validation failed|config validation failed|Unable to convert file to yaml}
      {Failed to unmarshal|failed to decode|unable to parse} * {cluster config|Clusterfile}
      {--token is required|--server is required|invalid value provided for --profile|token is required to join}

  - title: The installer went to the internet for a program
    why: Its bundle lacks that file for this version and architecture, or it was not told where the bundle is.
    checks: [bundle.files, download.files, inventory.roles]
    match: |
      Failed to download {kubeadm|kubelet|kubectl|helm|kubecni|etcd|docker|crictl|containerd|runc|calicoctl} binary
      Failed to download {cri-dockerd|registry|harbor|compose|k3s|k8e|buildx} binary
      [ERROR] Download failed
      curl: (#) * {get.k3s.io|get.rke2.io|update.k3s.io|update.rke2.io}
      {Request failed|Connection failure} * https://get.{k3s|rke2}.io
      https://get.{k3s|rke2}.io * {Request failed|Connection failure}
      Executable k3s binary not found at
      download sha256 does not match

  - title: The node has no archive with an image of the cluster
    why: >-
      The archives in the node's images folder are of another release, architecture or network plugin, or one is cut
      short. Each image that they lack is pulled from the internet.
    checks: [bundle.images, registry.reachable, registry.sandbox]
    profile: rke2
    match: |
      failed to get runtime image * rancher/rke2-runtime
      Failed to load runtime image * from tarball
      failed to pull image * rancher/{mirrored|hardened}-
      Error encountered while importing * /agent/images/
      ErrImageNeverPull
      failed to {get sandbox image|pull and unpack image} * rancher/{mirrored-pause|pause}

  - title: The installer cannot copy files over sftp
    why: sshd has no sftp subsystem, or the login shell prints something, which corrupts the transfer.
    checks: [ssh.connect]
    profile: kubekey
    match: |
      new sftp client failed
      sftp: {packet too long|unexpected packet}
      error receiving version packet from server
      {subsystem request failed|failed to create sftp client}

  - title: sudo does not let the installer keep its environment
    why: KubeKey and sealos run sudo -E, which a rule with NOSETENV or a list of commands denies.
    checks: [sudo.noprompt]
    profile: kubekey
    match: |
      you are not allowed to preserve the environment
      无权保留环境

  - title: KubeKey cannot empty its folder on the node
    level: general
    why: An earlier attempt left its disc of packages mounted at /tmp/kubekey/iso.
    checks: [install.leftovers, sudo.noprompt]
    profile: kubekey
    match: |
      cannot remove /tmp/kubekey/* Read-only file system
      reset tmp dir failed

  - title: sealos found a container runtime on the node
    why: It brings its own, and stops beside containerd or Docker.
    checks: [docker.daemon]
    profile: sealos
    match: |
      please uninstall it first
      The machine {docker|containerd} is installed

  - title: Two nodes have one name, address or machine ID
    why: They were cloned from one machine, or a new node has the name of one that the cluster knows already.
    checks: [host.unique]
    match: |
      hostname cannot be repeated
      hostname is not unique
      {machine id|privateAddress} * is not unique
      duplicate node name found

  - title: The installer refuses a node's clock
    why: sealos allows 5 seconds from the control machine, and k0sctl 30 from the other nodes.
    checks: [time.skew]
    match: |
      the time of * node is not synchronized
      clock skew * exceeds the maximum

  - title: RKE2's unit refuses to start beside nm-cloud-setup
    why: Its routing table diverts the pods' traffic, so the unit tests for it before anything else.
    checks: [net.manager]
    profile: rke2
    match: |
      is-enabled --quiet nm-cloud-setup.service (code=exited, status=1
      nm-cloud-setup * {is enabled, please|must be disabled}

  - title: k0s's tunnel to the workers is closed
    why: The API server reaches pods and logs through konnectivity, whose agents connect to port 8132.
    checks: [port.reachable, install.config]
    profile: k0s
    match: |
      No agent available
      cannot connect once * :8132

  - title: RKE2 or k3s does not start
    level: vague
    why: Its configuration, the node's cgroups, its images or old data stop it. Its journal has the reason.
    checks: [install.config, kernel.cgroups, bundle.images, install.leftovers]
    transient: |
      {Job for|Unable to start service|Unable to restart service} {k3s|rke2}
      Failed to start {Lightweight Kubernetes|Rancher Kubernetes Engine}
    cleared_by: [installed, registered, agent-up]

  - title: A k0s node does not join
    level: vague
    why: Ports 6443, 9443 or 2380 are closed to it, or k0sctl chose the wrong address.
    checks: [port.reachable, net.address, lb.reachable]
    profile: k0s
    match: |
      failed to connect from {worker|controller} to kubernetes api
      failed to parse status from kubectl output

  - title: A new node's version does not suit the cluster
    why: The inventory or the installer has moved on since the cluster was built.
    checks: [fleet.version]
    match: |
      the kubelet version is higher than the control plane version
      The installed Kubernetes version * does not match the expected version
      can't perform a downgrade
      unable to fetch the kubeadm-config ConfigMap * {old API spec|no kind|only supports deploying}
      configmaps kubelet-config-#.# is forbidden
      [ERROR KubeletVersion]: Kubelet version * is lower than
