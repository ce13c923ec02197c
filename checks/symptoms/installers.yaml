# What RKE2, k3s, KubeKey, sealos and k0sctl say in words of their own.
symptoms:
  - title: The node is not prepared for RKE2's CIS profile
    why: With a profile, RKE2 needs a user and group etcd and four kernel parameters, and sets none of them.
    checks: [install.config]
    match: |
      missing required * unknown {user|group} etcd
      invalid kernel parameter value

  - title: The configuration that lies on the node cannot be used
    why: config.yaml, one of its drop-ins or registries.yaml is not valid YAML, or names a file that is not there.
    checks: [install.config]
    match: |
      level=fatal msg=yaml: {line #|unmarshal errors}
      failed to {parse|read} * /etc/rancher/{k3s|rke2}/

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

  - title: The installer went to the internet for a program
    why: Its bundle lacks that file for this version and architecture, or it was not told where the bundle is.
    checks: [bundle.files, inventory.roles]
    match: |
      Failed to download {kubeadm|kubelet|kubectl|helm|kubecni|etcd|docker|crictl|containerd|runc|calicoctl} binary
      {Request failed|Connection failure} * https://get.{k3s|rke2}.io
      https://get.{k3s|rke2}.io * {Request failed|Connection failure}
      Executable k3s binary not found at
      download sha256 does not match

  - title: The node has no archive with an image of the cluster
    why: >-
      The archives in the node's images folder are of another release, architecture or network plugin, or one is cut
      short. Each image that they lack is pulled from the internet.
    checks: [bundle.images]
    match: |
      failed to get runtime image * rancher/rke2-runtime
      Failed to load runtime image * from tarball
      failed to pull image * rancher/{mirrored|hardened}-
      Error encountered while importing * /agent/images/
      ErrImageNeverPull

  - title: The installer cannot copy files over sftp
    why: sshd has no sftp subsystem, or the login shell prints something, which corrupts the transfer.
    checks: [ssh.connect]
    match: |
      new sftp client failed
      sftp: {packet too long|unexpected packet}
      error receiving version packet from server

  - title: sudo does not let the installer keep its environment
    why: KubeKey and sealos run sudo -E, which a rule with NOSETENV or a list of commands denies.
    checks: [sudo.noprompt]
    match: |
      you are not allowed to preserve the environment
      无权保留环境

  - title: KubeKey cannot empty its folder on the node
    why: An earlier attempt left its disc of packages mounted at /tmp/kubekey/iso.
    checks: [install.leftovers]
    match: |
      cannot remove /tmp/kubekey/* Read-only file system
      reset tmp dir failed

  - title: sealos found a container runtime on the node
    why: It brings its own, and stops beside containerd or Docker.
    checks: [docker.daemon]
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

  - title: The installer refuses a node's clock
    why: sealos allows 5 seconds from the control machine, and k0sctl 30 from the other nodes.
    checks: [time.skew]
    match: |
      the time of * node is not synchronized
      clock skew * exceeds the maximum

  - title: RKE2's unit refuses to start beside nm-cloud-setup
    why: Its routing table diverts the pods' traffic, so the unit tests for it before anything else.
    checks: [net.manager]
    match: |
      is-enabled --quiet nm-cloud-setup.service (code=exited, status=1

  - title: k0s's tunnel to the workers is closed
    why: The API server reaches pods and logs through konnectivity, whose agents connect to port 8132.
    checks: [port.reachable, install.config]
    match: |
      No agent available
      cannot connect once * :8132
