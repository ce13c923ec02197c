# The node itself: swap, kernel, disks, clock, name, and what an earlier install left.
symptoms:
  - title: Swap is on
    why: It was never turned off, or came back at boot from fstab, a swap unit or zram. Ansible's facts may be stale.
    checks: [swap.active, swap.persistent]
    match: |
      Running with swap on is not supported
      [ERROR Swap]
      ansible_swaptotal_mb == 0
      assertion: * swaptotal_mb
    unless: "[WARNING Swap]"

  - title: Swap is on
    level: warning
    why: kubeadm goes on, but by default the kubelet refuses to start.
    checks: [swap.active, swap.persistent]
    transient: "[WARNING Swap]"
    cleared_by: [installed]

  - title: An earlier install has left its files
    why: Reset the node before installing again. On a new volume, lost+found alone makes the etcd folder not empty.
    checks: [install.leftovers]
    match: |
      {/var/lib/etcd|/etc/kubernetes/manifests} is not empty
      [ERROR {DirAvailable|FileAvailable}-
      {cluster ID mismatch|has already been bootstrapped|member has been permanently removed}
      cni0 already has an IP address different from
      exists already but has got the wrong {CA cert|API Server URL}
      bootstrap data already found and encrypted with different token
      newer than datastore and could cause a cluster outage
      {token CA hash does not match|this server is not a member of the etcd cluster|this server is a not a member}
      {has been installed as a service at|has not been installed as a service|is listed as an existing etcd member}
      {cluster status is not ClusterSuccess|role change is not supported|kubelet service must be running and active}
      {member count is unequal|certificate * is not signed by corresponding CA|invalid downgrade; server version}
    unless: "[WARNING {DirAvailable|FileAvailable}"

  - title: The kubelet has inherited an earlier one's flags or state
    why: A drop-in or an environment file passes a flag that is gone, or the saved CPU policy is another.
    checks: [install.leftovers]
    match: |
      failed to parse kubelet flag
      differs from state checkpoint policy

  - title: Certificates of two installs are mixed
    why: A node or a kubeconfig still has the certificates of an earlier install, which the new CA did not sign.
    checks: [install.leftovers]
    match: |
      {:6443|:2379|:2380|:8443|:8553|:4001|10.96.0.1|10.233.0.1:} * certificate signed by unknown authority
      {Unable to connect to the server|Unable to authenticate the request} * certificate signed by unknown authority
      while trying to verify candidate authority certificate
      rejected connection * tls: bad certificate
    unless: "{/v2/ * manifests|/v2/:|webhook}"

  - title: A clock is wrong
    why: The nodes' clocks are apart or far from the true time, or a certificate really has expired.
    checks: [time.skew, time.sync]
    match: |
      certificate has expired or is not yet valid
      {clock difference against peer|prober found high clock drift}
      {the certificate is not valid yet|certificate is not yet valid|CertificateNotYetValidException}
      Release file for * is not valid yet
      {Clock skew too great|clock skew detected on}
    unless: |
      /v2/

  - title: A clock is behind
    level: warning
    why: Files from the bundle are dated later than this node's time.
    checks: [time.skew, time.sync]
    transient: "time stamp * s in the future"
    cleared_by: [installed]

  - title: Two nodes share a name
    why: They were cloned from one image, or a rebuilt node uses the name of a member.
    checks: [host.unique, install.leftovers]
    match: |
      Node password rejected
      already exists in the cluster
      is already using the IPv4 address

  - title: A node's name is not valid
    why: A node name may hold only lower-case letters, digits, dots and hyphens.
    checks: [host.name]
    match: |
      {RFC 1123|DNS-1123} subdomain
      Hostname must consist of lower case alphanumeric characters
      assertion: inventory_hostname is match
      [ERROR Hostname]
      Hostnames must use only lowercase

  - title: A kernel module is missing
    why: The kernel is too old, or the modules of the running kernel are not installed.
    checks: [kernel.modules, kernel.version]
    match: |
      Module {br_netfilter|overlay|ip_tables|nf_conntrack|nf_nat|vxlan|ipip} not found
      could not insert {br_netfilter|overlay|nf_conntrack}
      bridge-nf-call-ip{|6}tables{ does not exist|: No such file or directory|: 没有那个文件或目录}
      can't initialize iptables table
      {unexpected kernel config:|failed to parse kernel config}
      {flannel exited|Error registering network} * operation not supported
      CONFIG_{NET|BRIDGE|VETH|OVERLAY|IP_NF} * : missing (fail)
    unless: |
      [WARNING
      Module {aufs|nf_conntrack_ipv4} not found
      {Module|insert} {dummy|ip_vs}
    fatal: |
      modprobe: FATAL: Module * not found
      modprobe: ERROR: could not {insert|find module|open moddep}
      {modules.builtin|modules.dep} * No such file
      {failed to create vxlan|error creating default bridge * operation not supported}

  # The default profile asks for neither.
  - title: A kernel module for IPVS or node-local DNS is missing
    why: The running kernel's extra modules are not installed.
    checks: [kernel.modules]
    profile: kubespray
    match: |
      Module {dummy|ip_vs|ip_vs_rr|ip_vs_wrr|ip_vs_sh} not found
      could not insert {dummy|ip_vs}
      IPVS proxier will not be used because the following required kernel modules are not loaded
    unless: "[WARNING"

  - title: A kernel setting is off
    why: IP forwarding or the bridge's netfilter call is off, or a sysctl is unknown or cannot be set.
    checks: [kernel.sysctl, kernel.modules]
    match: |
      contents are not set to 1
      [ERROR FileContent-
      invalid kernel flag:
    unless: |
      {[WARNING FileContent|does not exist}
      bridge-nf-call-ip * No such file
    fatal: |
      {Failed to reload sysctl|sysctl: cannot stat|sysctl: setting key|sysctl: permission denied on key}
      open /proc/sys/ * {read-only file system|permission denied|no such file}

  - title: The kernel is not supported
    why: It is too old for this Kubernetes or its network plugin.
    checks: [kernel.version]
    match: |
      unsupported kernel release
      kernel release * is unsupported
      assertion: ansible_kernel
      FATAL: kernel too old
      kernel version * is too {low, required|old. Minimum required}
      assertion: ansible_facts[kernel]
      {minimal supported kernel version is|kernel version requirement * not met}
    unless: "[WARNING SystemVerification"

  - title: The node's cgroups do not suit the kubelet
    why: Kubernetes 1.35 and later refuse cgroup v1, old releases lack v2, and all need the memory and pids controllers.
    checks: [kernel.cgroups]
    match: |
      not run on a host using cgroup v1
      [ERROR SystemVerification]: cgroups v1
      {missing required cgroups|missing cgroups: memory|Failed to find memory cgroup}
      CGROUPS_{MEMORY|PIDS|CPU|CPUSET}: missing
      {cgroup mountpoint does not exist|Devices cgroup isn't mounted|mountpoint for cpu not found}
      failed to find subsystem mount for required subsystem
      {failed to find cpu cgroup|failed to find cpuset cgroup}
      {failed to find pids cgroup|Following Cgroup subsystem not mounted}
      {cgroup controller * not available|cgroup v1 support is unsupported}
      CONFIG_CGROUP * : missing (fail)
      cgroup hierarchy: nonexistent

  - title: A limit of the kernel's is used up
    why: Root has no inotify instance or watch left, or a hardening file allows no namespaces.
    checks: [kernel.limits]
    match: |
      {inotify_init|inotify_add_watch|fsnotify watcher|inotify instance} * {too many open files|no space left on device}
      {failed to create network namespace|failed to setup netns|unshare} * no space left on device
      {Failed to allocate directory watch|error creating fsnotify watcher}
    fatal: |
      too many open files

  - title: systemd is too old for the kubelet
    why: The systemd of RHEL and CentOS before 7.4 cannot count a unit's tasks.
    checks: [os.init]
    argument: -e kubelet_cgroup_driver=systemd
    match: |
      Cannot set property TasksAccounting

  - title: The processor is too old for an image
    why: The hypervisor offers a model such as kvm64, which hides the host's newer instructions.
    checks: [node.cpu]
    match: |
      CPU does not support x86-64-v2
      can only be run on AMD64 processors with v2 microarchitecture support
      {status=4/ILL|Illegal instruction (core dumped)}

  - title: etcd's disk is slow
    level: warning
    why: etcd syncs every write, and loses its leader when that takes longer than a heartbeat.
    checks: [disk.latency, net.latency]
    transient: |
      slow fdatasync
      sync duration of * expected less than
      leader is overloaded likely from slow disk
      waiting for ReadIndex response took too long
    cleared_by: [installed]

  - title: A node has too few CPUs or too little memory
    why: A control plane needs 2 CPUs and 1700 MiB, and what is installed on the cluster needs more.
    checks: [node.resources]
    match: |
      [ERROR {NumCPU|Mem}]
      ansible_memtotal_mb >=
      assertion: ansible_processor_{vcpus|cores|count}
      cluster {cpu|memory} not enough
      nodes are available: * Insufficient {cpu|memory}
      Out of memory: Kill
      fork/exec * cannot allocate memory
      assertion: * memtotal_mb
      runtime: out of memory

  - title: A disk is full
    why: Space or inodes have run out. Above 85 % the kubelet also deletes preloaded images.
    checks: [disk.space]
    match: |
      {No space left on device|设备上没有空间|Disk quota exceeded}
      {node had condition: [DiskPressure]|The node was low on resource: ephemeral-storage|NodeHasDiskPressure}
      nodes are available: * node.kubernetes.io/disk-pressure
      Disk usage on image filesystem is * over the high threshold
      {needs # MB on the * filesystem|Insufficient space in download directory|You don't have enough free space in}
      more space needed on the
    unless: "{inotify|Failed to add * watch|network namespace|setup netns|unshare}"

  - title: A file system is read-only
    why: A folder that the installer writes to is mounted read-only, perhaps after a disk error.
    checks: [disk.mounts]
    transient: "{:|[Errno 30]} {Read-only file system|只读文件系统}"
    cleared_by: [installed]
    unless: |
      {/proc/|/sys/}
      /tmp/kubekey/

  - title: A program may not be run
    level: general
    why: Its folder is mounted noexec, the umask is strict, or SELinux denies it.
    checks: [disk.mounts, os.selinux]
    match: |
      failed: permission denied
      {fork/exec|exec:|Failed at step EXEC|Failed to execute} * permission denied
      {bash|/bin/sh|sudo}: * {/tmp/|/usr/local/bin/|/opt/kube/bin/} * : {Permission denied|权限不够}

  - title: Security software bars a program
    level: general
    why: fapolicyd denies what came from no package, even to root.
    checks: [os.agents]
    match: |
      {fork/exec|Failed at step EXEC|Failed to execute} * operation not permitted
      {/usr/local/bin/|/opt/kube/bin/|/opt/cni/bin/} * : Operation not permitted

  - title: SELinux or AppArmor is in the way
    why: It is enforcing, and the runtime's policy or AppArmor's parser is absent, or the policy denies it.
    checks: [os.selinux]
    match: |
      Failed to find the {k3s|rke2}-selinux policy
      Failed to apply container_runtime_exec_t
      avc: denied * comm={haproxy|kubelet|etcd|containerd|dockerd|runc} * permissive=0
      SELinux is not supported with the overlay
      write /proc/self/attr/keycreate: permission denied
      {apparmor_parser: executable file not found|AppArmor enabled on system but the docker-default profile could not}
      {cannot apply additional memory protection after relocation|failed to set /proc/self/attr/keycreate}
      failed to exec scriptlet interpreter * Permission denied

  - title: The operating system is not supported
    why: The installer does not know this distribution or release, or the node does not run systemd.
    checks: [os.supported, os.init]
    match: |
      is not a known OS
      {is not a known arch|is not recognized or supported}
      assertion: ansible_{service_mgr|distribution|os_family}
      {System has not been booted with systemd|Failed to get D-Bus connection}
      {Unsupported operation system|Unsupported operating system}
      version GLIBC_#.# not found
      assertion: * {ansible_facts[service_mgr]|ansible_facts[distribution]|ansible_facts[os_family]}
      {The system architecture * is not supported|Unsupported architecture|os support module not found}
      Can not find systemd or openrc
    fatal: |
      {kubelet|containerd|docker|etcd}.service is masked
      Failed to connect to bus: No such file

  - title: A node has no NFS client
    why: nfs-utils or nfs-common is not installed on the node that runs the pod.
    checks: [nfs.client, fleet.drift]
    match: |
      /sbin/mount. * helper program
      wrong fs type, bad option, bad superblock on * :/
      {文件系统类型错误|错误的文件系统类型} * :/
      unknown filesystem type nfs
      mount.nfs: {command not found|not found|No such device}
      rpc.statd is not running but is required

  - title: The NFS export cannot be mounted
    why: The path is not exported, the node is not among the allowed clients, or the server cannot be reached.
    checks: [nfs.export]
    match: |
      access denied by server while mounting
      mount.nfs{|4}: {Connection timed out|Connection refused|No route to host|Network is unreachable}
      mount.nfs{|4}: {Failed to resolve server|Protocol not supported|Operation not permitted|requested NFS version}
      failed, reason given by server:
      clnt_create: RPC:
      nfs: server * not responding

  - title: The kubelet cannot set up its cgroups
    level: general
    why: A controller is missing, systemd is too old, or the cgroup driver does not suit the node.
    checks: [kernel.cgroups, docker.cgroup, os.init]
    match: Failed to start ContainerManager
    fatal: |
      {/sys/fs/cgroup|cgroup config for|cgroup configuration|cgroup namespaces aren't enabled}
    unless: |
      {rootfs info|state checkpoint|invalid kernel flag|TasksAccounting|type=cgroup}
      [WARNING

  - title: The kubelet cannot measure its file system
    level: general
    why: Its folder or the runtime's is on a file system that it does not know, such as overlay, tmpfs or ZFS.
    checks: [docker.filesystem, disk.mounts]
    fatal: "{failed to get rootfs info|failed to get device for dir}"

  - title: The installer may not change a file
    why: The file is immutable or append-only, or lies on a read-only mount.
    checks: [os.files, disk.mounts]
    match: |
      {useradd|groupadd|usermod}: {cannot open|cannot lock|failure while writing changes to} /etc/
      {given timezone * is not available|Failed to set time zone}
    fatal: |
      /etc/{resolv.conf|hosts|fstab|sysctl|passwd|group|shadow|security|selinux|modules} * Operation not permitted
      Operation not permitted * /etc/{resolv.conf|hosts|fstab|sysctl|passwd|group|shadow|security|selinux|modules}
      Destination /etc * not writable

  - title: A folder cannot be made
    level: general
    why: A file, a dangling link or a read-only mount is in its place.
    checks: [disk.mounts, sudo.noprompt]
    fatal: |
      There was an issue creating * as requested
      mkdir * {not a directory|file exists|permission denied}

  - title: The time service does not work
    level: general
    why: chrony or ntpd does not start, or reaches no server.
    checks: [time.sync, time.skew]
    fatal: |
      {Unable to start service|Could not find the requested service|Job for} {chrony|ntp}
      {no server suitable for synchronization|506 Cannot talk to daemon}

  - title: systemd cannot run a service's program
    level: general
    why: The program is missing, is for another architecture, or may not be run from its folder.
    checks: [disk.mounts, bundle.files, os.selinux, install.leftovers]
    match: "{status=203/EXEC|Failed at step EXEC}"

  - title: Files cannot be written
    level: general
    why: The disk is full or read-only.
    checks: [disk.space, disk.mounts]
    fatal: "{extracting data: error writing|Cannot write:|failed to extract layer|failed to register layer}"
