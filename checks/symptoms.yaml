# What `gapcheck explain --log` knows. The failures are in symptoms/, by topic; docs/logs.md describes the fields.
# Here are the messages that name no cause.

recoveries:
  installed: |
    has initialized successfully
    This node has joined the cluster
    Pipeline[{CreateCluster|AddNodes}Pipeline] execute successful
    Installation is complete
    Congratulations! Installation is successful
    Welcome to KubeSphere
    Finished building Kubernetes cluster successfully
    succeeded in creating a new cluster
  registered: |
    Successfully registered node
    Node was previously registered
  etcd-serving: |
    ready to serve client requests
    is healthy: successfully committed proposal
    is healthy: got healthy result
  network-ready: |
    NodeReady
    Fast updating node status as it just became ready
  docker-up: |
    Daemon has completed initialization
    Started Docker Application Container Engine
  packages-installed: |
    Complete!
    完毕!
    Processing triggers for
    Setting up * (#
  backend-up: |
    is UP, reason
  quorum: |
    LEADER ELECTION TOOK
  tos-healthy: |
    {became|is|are} Healthy
    Success to start
  choerodon-moved-on: |
    {[INFO] installing|start installing release|Successfully installed|Install Choerodon succeed}
  agent-up: |
    Connecting to proxy

symptoms:
  - title: A failure
    level: unexplained
    why: Where to start reading when no cause is known.
    match: |
      ]: {FAILED!|UNREACHABLE!}
      Pipeline[*] execute failed
      error execution phase
      {level=fatal|Applied to cluster error|apply failed - log file}

  - title: containerd's aufs, btrfs and zfs lines
    level: harmless
    why: containerd tries every snapshotter at each start and skips those that the machine lacks. It needs only overlayfs.
    match: |
      {failed to load|skip loading} plugin * snapshotter.v1.{aufs|btrfs|zfs|devmapper|blockfile|erofs}
      could not use snapshotter {aufs|btrfs|zfs|devmapper}
      modprobe aufs failed
      Module aufs not found
      must be a {btrfs|zfs} filesystem to be used with

  - title: nf_conntrack_ipv4 is not found
    level: harmless
    why: Since Linux 4.19 this module is part of nf_conntrack, and installers try both names.
    match: Module nf_conntrack_ipv4 not found
