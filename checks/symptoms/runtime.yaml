# The container runtime and the image registry.
symptoms:
  - title: The runtime's data is on a file system without d_type
    why: The XFS volume was made with ftype=0. Only making it again, or moving the data root, changes that.
    checks: [docker.filesystem, docker.driver]
    match: |
      does not support d_type
      formatted without d_type support
      Reformat the filesystem with ftype=1
      {Supports d_type: false|naming * bsize=# ascii-ci=0 ftype=0}

  - title: Docker stores images on loop files
    why: overlay2 is not available, so Docker fell back to devicemapper on loop files, which is slow and fills up.
    checks: [docker.driver, docker.filesystem]
    match: |
      Use of loopback devices with the Docker devicemapper
      usage of loopback devices is strongly discouraged
      Thin Pool has # free data blocks

  - title: The storage driver cannot start
    why: >-
      The configured driver is removed or unsupported here, the data root is on overlay or NFS, or it holds another
      driver's data.
    checks: [docker.driver, docker.filesystem]
    match: |
      error initializing graphdriver
      contains several valid graphdrivers
      overlayfs snapshotter cannot be enabled
      unsupported graph driver:
    transient: |
      prior storage driver * {failed|is deprecated}
      overlay{|2} is not supported over
      {failed to mount overlay|error creating overlay mount to}
      overlay not found as a supported filesystem
    cleared_by: [docker-up]

  - title: Docker's configuration is refused
    why: daemon.json is not valid for this version, repeats a flag, or names a runtime, file or user that is not there.
    checks: [docker.config]
    match: |
      specified both as a flag and in the configuration file
      unable to configure the Docker daemon with file
      directives don't match any configuration option
      unknown option overlay2.
      the graph config file option is deprecated
      specified default runtime * does not exist
      runtime name * is reserved
      {either a runtimeType or a path must be configured|unknown or invalid runtime name|Unknown runtime specified}
      {invalid TLS configuration|failed to set log opts|mutually exclusive options. Please specify only one}
      {Could not load X509 key pair|error reading X509 key pair|could not read CA certificate}
      {specification in --userns-remap|not compatible with userns remapping}
      {No subuid ranges found|No subgid ranges found|Can't create ID mappings|restricts access to the remapped root}
      Error during {uid|gid|user|group|username|groupname} lookup for
      {insecure registry * is not valid|invalid mirror:|Failed to initialize logging driver}
      docker.service * more than one ExecStart= setting
      no sockets found via socket activation

  - title: containerd does not serve the CRI
    why: Its CRI plugin is disabled or failed to load, config.toml is invalid, or containerd is too old for this kubelet.
    checks: [docker.config, docker.daemon]
    match: |
      unknown service runtime.v1
      CRI v1 {runtime|image} API is not implemented
      failed to load TOML
      failed to load plugin io.containerd.grpc.v1.cri
      invalid {disabled plugin URI|plugin config:|plugin key URI}
      {containerd: toml:|mirrors cannot be set when config_path is provided}

  - title: The kubelet and the runtime use different cgroup drivers
    why: One is set to systemd and the other to cgroupfs.
    checks: [docker.cgroup]
    match: |
      is different from docker cgroup driver
      expected cgroupsPath to be of format slice:prefix:name
      cgroup-parent for systemd cgroup should be a valid slice

  - title: Docker uses the cgroupfs driver
    level: warning
    why: A kubelet that uses systemd's driver will not start with it.
    checks: [docker.cgroup]
    transient: "[WARNING IsDockerSystemdCheck]"
    cleared_by: [installed]

  - title: The container runtime is not running
    level: general
    why: It is stopped, hung, or fails on its configuration or storage. Its journal has the reason.
    checks: [docker.daemon, docker.config, docker.driver, docker.filesystem]
    match: |
      [ERROR {CRI|Service-Docker}]
      {failed to start daemon|Error starting daemon}
    transient: |
      Cannot connect to the Docker daemon
      container runtime is not running
      Job for {docker|containerd|crio|cri-docker}.service failed
      Failed to start {Docker Application Container Engine|containerd container runtime}
      Unable to {start|restart} service {docker|containerd|crio}
      {containerd|cri-dockerd|crio|dockershim}.sock: connect: {no such file|connection refused}
      cmd: systemctl {is-active|status} {docker|containerd}
      FAILED - RETRYING: * {轮询等待docker|轮询等待containerd|wait for docker|wait for containerd}
    cleared_by: [installed, docker-up]
    unless: |
      unknown service runtime.v1
      {Registration of the|container factory}
      Waiting for {cri connection|containerd startup}
    fatal: |
      {validate service connection|failed to get docker version|failed to create kubelet: * runtime}
    task: |
      {轮询等待docker|轮询等待containerd|wait for docker|wait for containerd}

  - title: runc or libseccomp is too old
    why: The runtime was installed without the versions of runc and libseccomp that it needs.
    checks: [docker.daemon, repo.packages]
    match: |
      undefined symbol: seccomp_
      libseccomp.so.2: cannot open shared object file
      exec: {runc|docker-runc}: executable file not found
      {runtime * binary not installed|runc: symbol lookup error}

  - title: The registry's certificate is not trusted
    why: The runtime lacks the registry's CA in certs.d or in the system's store.
    checks: [registry.reachable]
    match: |
      certificate signed by unknown authority
    unless: |
      {:6443|:2379|:2380|:8443|:8553|:10250|:4001|10.96.0.1|10.233.0.1:|webhook}
      {candidate authority certificate|Unable to connect to the server|Unable to authenticate the request}

  - title: The registry's certificate does not name its address
    why: It has no subjectAltName, or none for the name or address that the nodes use.
    checks: [registry.reachable]
    match: |
      certificate relies on legacy Common Name field
      because it doesn't contain any IP SANs
      x509: certificate is not valid for any names
      /v2/ * x509: certificate is valid for
    unless: "{:10250|:6443|:2379|:2380}"

  - title: The registry speaks plain HTTP
    why: The runtime has not been told that this host and port is an insecure registry.
    checks: [registry.reachable]
    match: |
      server gave HTTP response to HTTPS client
      /v2/ * tls: oversized record received
    unless: "{:6443|:8443|:16443|:8553|Unable to connect to the server}"

  - title: The registry refuses the credentials
    why: They are missing or wrong, or the project is private or does not exist.
    checks: [registry.reachable, registry.images]
    match: |
      unauthorized: {authentication required|unauthorized to access|incorrect username|project}
      {pull access denied|no basic auth credentials|requested access to the resource is denied}
      failed to {authorize: failed to fetch|resolve reference * 401 Unauthorized|resolve reference * 403 Forbidden}
      /v2/ * {401 Unauthorized|403 Forbidden}
      login attempt to * failed with status

  - title: An image is not in the registry
    why: It was not pushed, or not with this tag or for this architecture.
    checks: [registry.images]
    match: |
      manifest unknown
      manifest for * not found
      failed to resolve reference * : not found
      {no matching manifest for|no match for platform in manifest}
      unknown: {repository|artifact} * not found
      Error: image * not found
      repository name not known to registry

  - title: The pause image cannot be had
    why: The runtime's sandbox image names a public registry or a tag that is not mirrored, or it was garbage-collected.
    checks: [registry.sandbox, registry.images]
    match: |
      failed to get sandbox image
      failed pulling image * pause{:|-amd64}

  - title: The runtime's pause image differs from kubeadm's
    level: warning
    why: The runtime will fetch its own, which an isolated site may not have.
    checks: [registry.sandbox]
    transient: detected that the sandbox image
    cleared_by: [installed]

  - title: A node cannot reach the registry
    why: An image still names a public registry, or the internal one is down or behind a firewall or a proxy.
    checks: [registry.reachable, registry.images, registry.sandbox, net.dns]
    match: |
      /v2/ * {i/o timeout|connection refused|no route to host|network is unreachable|TLS handshake timeout}
      /v2/ * {request canceled while waiting|context deadline exceeded|connection timed out|connection reset by peer}
      /v1/_ping: dial tcp
      /v2/ * {dial tcp: lookup|no such host|server misbehaving}
    unless: "{/v2/members|/v2/keys}"

  - title: An image cannot be pulled
    level: general
    why: The image is not in the registry, or the node cannot reach the registry or does not trust it.
    checks: [registry.images, registry.reachable]
    transient: |
      {ImagePullBackOff|ErrImagePull|ErrImageNeverPull|Back-off pulling image|[ERROR ImagePull]}
      Failed to {pull|download} image
      pull image failed
      FAILED - RETRYING: * {Download image if required|Download containers if pull is required}
      {failed to pull and unpack image|PullImage from image service failed|Error pulling image}
    cleared_by: [installed]
    task: |
      {Download image if required|Download containers if pull is required|拉取镜像}
    fatal: |
      {failed to resolve reference|pinging container registry|initializing source docker://}

  - title: A program or image is for another architecture
    why: The bundle is for x86-64 and the node is arm64, or the reverse.
    checks: [os.supported, registry.images, bundle.files, fleet.drift]
    match: "{exec format error|cannot execute binary file|无法执行二进制文件|可执行文件格式错误}"

  - title: containerd cannot read a hosts.toml
    why: The file is not valid TOML or names a certificate that is not there, so the registry's settings are ignored.
    checks: [registry.reachable, docker.config]
    match: |
      failed to {decode|parse|load} * hosts.toml
      invalid host tree

  - title: The registry's certificate is out of date
    why: It has expired, or the node's clock is wrong.
    checks: [registry.reachable, time.skew]
    match: /v2/ * certificate has expired or is not yet valid

  - title: The control plane's pods keep restarting
    level: vague
    why: The runtime and the kubelet use different cgroup drivers, or the node is short of memory.
    checks: [docker.cgroup, node.resources, kernel.modules]
    transient: "{kube-proxy|kube-apiserver|kube-scheduler|kube-controller-manager} * CrashLoopBackOff"
    cleared_by: [installed]
