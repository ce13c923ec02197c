# etcd, the control plane, and what is installed on top of a cluster.
symptoms:
  - title: An APIService is unavailable
    why: >-
      An aggregated API, usually metrics-server's, is registered but does not answer. That breaks API discovery for
      Helm and for KubeSphere's installer. Repair its pod or delete the APIService.
    checks: [cluster.apiservices, cluster.helm]
    transient: |
      unable to retrieve the complete list of server APIs
      couldn't get resource list for * the server is currently unable to handle the request
      False ({MissingEndpoints|FailedDiscoveryCheck|ServiceNotFound|EndpointsNotFound})
      FAILED - RETRYING: * v1beta1.metrics.k8s.io
    cleared_by: [installed]

  - title: KubeSphere's installer or an add-on that it needs keeps crashing
    level: vague
    why: An APIService is unavailable, Helm and Tiller do not fit, or the cluster's version or storage does not suit.
    checks: [cluster.apiservices, cluster.helm, cluster.api, cluster.storage]
    profile: kubesphere
    transient: "{ks-installer|metrics-server|tiller-deploy} * CrashLoopBackOff"
    cleared_by: [installed]

  - title: Helm cannot work with Tiller
    why: Tiller is missing, not ready or without rights, or its version differs from the client's.
    checks: [cluster.helm]
    match: |
      incompatible versions client[
      could not find {tiller|a ready tiller pod}
      cannot connect to Tiller
      configmaps is forbidden: User system:serviceaccount:kube-system:default
      {Helm is not available|assertion: helm_}
    fatal: |
      helm * {transport is closing|error forwarding port|error upgrading connection}

  - title: Helm's client and Tiller differ in version
    why: Helm 2 wants both to have the same minor version.
    checks: [cluster.helm]
    numbers_differ: true
    match: "Client: * SemVer:v2.#. * Server: * SemVer:v2.#."

  - title: The cluster has no default StorageClass
    why: Volume claims stay pending until a class is the default, or is named in the installer's settings.
    checks: [cluster.storage]
    match: |
      {Default StorageClass was not found|defined StorageClass was not found}
      assertion: (default) in default_storage_class
    transient: |
      no persistent volumes available for this claim and no storage class is set
      storageclass.storage.k8s.io * not found
    cleared_by: [installed]

  - title: A volume claim is not bound
    level: vague
    why: No StorageClass is the default, or its provisioner cannot reach the storage.
    checks: [cluster.storage, nfs.export]
    transient: |
      pod has unbound {immediate |}PersistentVolumeClaims
      waiting for a volume to be created, either by
    cleared_by: [installed]

  - title: The cluster's version does not suit the installer
    why: This release supports only a range of Kubernetes versions.
    checks: [cluster.api]
    profile: kubesphere
    match: |
      assertion: kubernetes_version.stdout is version
      no matches for kind {Deployment|DaemonSet|StatefulSet|CustomResourceDefinition|PodSecurityPolicy} in version
      chart requires kubeVersion

  - title: A pod is stuck while it is being created
    level: vague
    why: >-
      When its peers run, its node differs from the others: it has no NFS client, or no way to the export or the
      image. `kubectl describe pod` names the node.
    checks: [nfs.client, nfs.export, registry.images, fleet.drift]
    transient: |
      ContainerCreating 0 #{m|h|d}
      Reason: ContainerCreating
      is waiting to start: ContainerCreating
      {stuck in|stuck at|stuck on|一直|一直是|一直处于|一直在|卡在} ContainerCreating
      Unable to {mount volumes for pod|attach or mount volumes}
      MountVolume.SetUp failed for volume * mount failed
    cleared_by: [installed]

  - title: Choerodon waits for a pod
    level: vague
    why: >-
      c7nctl runs a pod with an NFS volume on every node. One node lacks the NFS client, or has no way to the export
      or the image.
    checks: [nfs.client, nfs.export, registry.images, fleet.drift]
    profile: choerodon
    match: |
      Waiting * running timeout
    transient: |
      waiting slaver running
    cleared_by: [choerodon-moved-on]

  - title: Nodes are not ready
    level: vague
    why: Their kubelet is down or cannot reach the API server, or the network plugin has not started.
    checks: [cluster.nodes, lb.reachable, registry.images]
    transient: |
      Kubelet stopped posting node status
      NotReady {<none>|master|control-plane|worker|node|control-plane,master} #{m|h|d}
      FAILED - RETRYING: * 等待node达到Ready
    cleared_by: [installed, network-ready]
    task: |
      等待node达到Ready

  - title: ZooKeeper's members do not find each other
    why: Ports 2888 and 3888 are closed between them, a member's name resolves to a wrong address, or clocks are apart.
    checks: [port.reachable, port.free, host.resolves, time.skew]
    profile: tos
    match: |
      {ZOOKEEPER|LICENSE} * {didn't|did not} become Healthy
    transient: |
      Cannot open channel to # at election address
      This ZooKeeper instance is not currently serving requests
      ZooKeeperServer not running
    cleared_by: [quorum]

  - title: A TOS service does not become healthy
    level: vague
    why: >-
      HAProxy on 127.0.0.1:6443 has no backend, manifests and certificates of an earlier attempt are in the way, or
      ports, names or clocks keep the masters apart.
    checks: [lb.reachable, lb.config, install.leftovers, port.reachable]
    profile: tos
    match: |
      {didn't|did not} become Healthy within # seconds
      {启动 TOS 失败|TOS 启动失败}
    transient: |
      Waiting TOS * to become Healthy within
    cleared_by: [tos-healthy]
    unless: "{ZOOKEEPER|LICENSE} * {didn't|did not} become"

  - title: etcd does not form a cluster
    level: vague
    why: A firewall closes 2379 or 2380, clocks are apart, ip or access_ip is wrong, or old data or certificates remain.
    checks: [port.reachable, time.skew, net.address, install.leftovers]
    match: |
      [ERROR ExternalEtcd
    transient: |
      etcd cluster is {unavailable or misconfigured|not healthy}
      {Error: unhealthy cluster|is unhealthy: failed to|etcd health check failed|Etcd Cluster is not healthy}
      {Failed to start etcd|Job for etcd.service failed|Unable to start service etcd}
      {etcdserver: no leader|publish error: etcdserver: request timed out|failed to publish local member to cluster}
      :{2379|2380}: {connect|getsockopt}: connection refused
      cmd: systemctl {is-active|status} etcd
      FAILED - RETRYING: * {etcd cluster is healthy|wait for etcd up|等待 etcd|等待服务同步完成}
      {failed to dial endpoint * with maintenance client|not enough started members|timeout waiting for etcd cluster}
    cleared_by: [installed, etcd-serving]
    task: |
      {etcd cluster is healthy|wait for etcd up|等待服务同步完成}
    fatal: |
      {[ETCDConfigureModule] exec failed|error execution phase check-etcd|failed to join etcd cluster}
    unless: |
      等待 etcd 运行完成

  - title: The kubelet or the control plane does not start
    level: vague
    why: >-
      The usual suspects are the pause image, the cgroup driver, swap and an unreachable balancer.
      `journalctl -u kubelet` on the node tells more.
    checks: [registry.sandbox, docker.cgroup, swap.active, lb.reachable]
    match: |
      {couldn't|could not} initialize a Kubernetes cluster
      error execution phase {wait-control-plane|kubelet-start|upload-config}
    transient: |
      timed out waiting for the condition
      Initial timeout of 40s passed
      It seems like the kubelet isn't running or healthy
      The {kubelet|API server} is not healthy after
      {Job for kubelet.service failed|Unable to start service kubelet}
      cmd: systemctl {is-active|status} kubelet
      {Unit kubelet.service entered failed state|kubelet.service: Failed with result|failed to run Kubelet}
      ExecStart=/usr/{|local/}bin/kubelet * code=exited, status={1|255}
      :{10248|10255}: {connect|getsockopt}: connection refused
      FAILED - RETRYING: * {等待kubelet|Initialize first master|Initialize first control plane}
      status: -1, url: http * :{10257|10259|10251|10252}/healthz
      Error from server (NotFound): nodes * not found
    cleared_by: [installed, registered]
    unless: "{swap on is not|is different from docker|failed to sync * cache|MountVolume|Unable to attach or mount}"
    task: |
      {等待kubelet|Initialize first master|Initialize first control plane}

  - title: etcd is too slow
    level: general
    why: Its disk syncs slowly, or its members are far apart.
    checks: [disk.latency, net.latency, node.resources]
    match: fsync latency is * exceeds the maximum
    fatal: "{etcdserver: request timed out|etcdserver: leader changed|leaderelection lost|leader election lost}"
    unless: publish

  - title: etcd's pod does not start
    level: vague
    why: Its image or the pause image is missing, the kubelet does not run, or old data remains.
    checks: [registry.sandbox, registry.images, docker.cgroup, install.leftovers]
    transient: |
      FAILED - RETRYING: * 等待 etcd 运行完成
      Pod for etcd not synced
    cleared_by: [installed, etcd-serving]

  - title: The API server cannot reach a webhook
    level: vague
    why: The webhook's pod does not run, or the pod network is broken between nodes.
    checks: [cluster.nodes, port.reachable, net.firewall, net.proxy]
    fatal: failed calling webhook
