- en: "etcd's disk syncs quickly"
  zh: "etcd 磁盘的同步写入足够快"
- en: "page 5bd495"
  zh: |-
    ## 检查内容
    在 etcd 目录所在的文件系统上，向一个匿名文件追加至多 100 条 2,300 字节的记录，最长 0.8 秒，每写一条就测一次 `fdatasync` 的耗时。有十分之一超过 10 ms 时警告（etcd 自己的要求是超过 10 ms 的不多于百分之一）。中位数连续两次超过 etcd 的心跳间隔时失败；心跳间隔为 100 ms，kubespray 为 250 ms，或取 `etcd_heartbeat_interval`。目录位于内存中时警告。etcd 已在运行时不测其磁盘。

    通过只表示“没有明显偏慢”。一秒钟的测试发现不了突发额度耗尽、其他负载争抢磁盘或缓存谎报落盘。

    ## 为何重要
    etcd 每次变更都要先落盘再应答。磁盘慢会导致心跳超时、leader 丢失，API server 随之超时。

    ## 如何修复
    把 etcd 目录放在独占的本地 SSD 上。
- en: "# Mount a local SSD at {path}, and list it in /etc/fstab."
  zh: "# 在 {path} 挂载本地 SSD，并写入 /etc/fstab。"
- en: "etcd is running, so its disk is left alone"
  zh: "etcd 正在运行，不测其磁盘"
- en: "etcd's data would be in memory, and lost at the next boot"
  zh: "etcd 的数据将存放在内存中，重启即丢失"
- en: "without Python, the disk cannot be timed"
  zh: "没有 Python，无法测量磁盘延迟"
- en: "etcd's disk takes longer to sync a write than its heartbeat of {heartbeat} ms"
  zh: "etcd 磁盘同步一次写入的耗时超过了 {heartbeat} ms 的心跳间隔"
- en: "etcd's disk often takes over 10 ms to sync a write"
  zh: "etcd 磁盘同步一次写入经常超过 10 ms"
- en: "etcd's disk syncs a write within 10 ms"
  zh: "etcd 磁盘同步一次写入不超过 10 ms"
- en: "{count} syncs: median {median} ms, 90th percentile {high} ms, longest {longest} ms"
  zh: "同步 {count} 次：中位数 {median} ms，P90 {high} ms，最长 {longest} ms"
- en: "Data folders can be written, and programs run from them"
  zh: "数据目录可写，其中的程序可执行"
- en: "page def912"
  zh: |-
    ## 检查内容
    查找容器运行时、kubelet、etcd、下载文件、程序和日志的目录各自所在的挂载点；会跟随符号链接，目录尚不存在也照查。挂载为只读、网络挂载无响应，或路径被文件、失效的链接占用时失败。`bin_dir` 和 `/opt/cni/bin` 带 `noexec` 时失败。容器运行时和 kubelet 的目录带 `noexec` 时警告：容器仍能运行，但卷中的程序无法执行。etcd 位于网络文件系统或内存中时警告。

    ## 为何重要
    安全加固指南常要求以 `noexec` 挂载 `/var`、`/opt` 或 `/usr/local`，结果文件权限明明正确，安装却报“permission denied”。磁盘写入慢时，etcd 会丢失 leader。

    ## 如何修复
    重新挂载文件系统并同步修改 `/etc/fstab`，或把安装程序的相应变量改为其他目录。
- en: "nothing restricts the data folders on {mounts}"
  zh: "{mounts} 上的数据目录不受限制"
- en: "etcd's folder {path} is in memory ({kind}), so a reboot loses the cluster"
  zh: "etcd 目录 {path} 位于内存中（{kind}），重启后集群数据将丢失"
- en: "{point} is mounted read-only, and holds {paths}"
  zh: "{point} 以只读方式挂载，而 {paths} 位于其上"
- en: "{point} is mounted noexec, and holds {paths}"
  zh: "{point} 以 noexec 方式挂载，而 {paths} 位于其上"
- en: "etcd's data would be on {kind}, whose writes are too slow for it"
  zh: "etcd 的数据将存放在 {kind} 上，其写入速度达不到 etcd 的要求"
- en: "the {file_system} mount at {point} does not answer"
  zh: "{point} 上的 {file_system} 挂载无响应"
- en: "# Bring {source} back, or detach it:\numount -f -l {point}"
  zh: "# 恢复 {source}，或将其卸载：\numount -f -l {point}"
- en: "{path} is a file, where a folder must be"
  zh: "{path} 应为目录，实际却是文件"
- en: "{path} is a link to a folder that does not exist"
  zh: "链接 {path} 指向的目录不存在"
- en: "# Mount the disk that it points to, or make the folder:\n{command}"
  zh: "# 挂载它所指向的磁盘，或创建该目录：\n{command}"
- en: "Data folders have room"
  zh: "数据目录空间充足"
- en: "page f28971"
  zh: |-
    ## 检查内容
    对位于同一文件系统的目录，累加 profile 中的 `disk_gib`，可用空间不足时失败。每个程序目录需要 64 MiB，`/etc/kubernetes`、`/run`、`/var/cache` 和 `/var/log` 各需 4 MiB。对容器运行时和 kubelet 的目录，文件系统使用率超过 85% 或剩余 inode 不足 5% 时也会失败；安装后将超过 85% 时警告。无论哪个目录，inode 不够存放安装文件都会失败。已在集群中运行的节点数据已经写入，因此只看百分比；若只有 etcd 在运行，则仅 etcd 目录如此处理。

    ## 为何重要
    使用率超过 85% 时，kubelet 会删除尚无 Pod 使用的镜像。离线环境无法重新拉取，Pod 会一直处于 ImagePullBackOff。剩余 inode 低于 5% 时，kubelet 会驱逐 Pod。

    ## 如何修复
    清理空间、扩容文件系统，或在该目录挂载更大的磁盘。
- en: "no data folder is on a file system that can take data"
  zh: "没有任何数据目录位于可写入数据的文件系统上"
- en: "{size} on {point}"
  zh: "{point} 剩余 {size}"
- en: "free: {volumes}"
  zh: "可用空间：{volumes}"
- en: "{point} (for {paths})"
  zh: "{point}（存放 {paths}）"
- en: "# Free space, grow the file system or mount a larger one. The largest users:\n{command}"
  zh: "# 清理空间、扩容文件系统或挂载更大的磁盘。查看占用最多的目录：\n{command}"
- en: "{volume} has less than the {needed} that the install needs"
  zh: "{volume}的可用空间不足安装所需的 {needed}"
- en: "{volume} is over {limit} % full, so the kubelet will delete preloaded images"
  zh: "{volume}的使用率已超过 {limit}%，kubelet 会删除预先导入的镜像"
- en: "{volume} is over {limit} % full"
  zh: "{volume}的使用率已超过 {limit}%"
- en: "the install may fill {volume} past {limit} %, where the kubelet deletes images"
  zh: "安装后 {volume}的使用率可能超过 {limit}%，届时 kubelet 会删除镜像"
- en: "{free} of {size} are free on {source} ({used} % used)"
  zh: "{source} 共 {size}，可用 {free}（已用 {used}%）"
- en: "# Free inodes, grow the file system or mount a larger one. The largest users:\n{command}"
  zh: "# 释放 inode、扩容文件系统或挂载更大的磁盘。查看占用最多的目录：\n{command}"
- en: "{volume} has too few free inodes"
  zh: "{volume}的可用 inode 不足"
- en: "{free} of {inodes} inodes are free; {needed} are needed"
  zh: "inode 共 {inodes} 个，可用 {free} 个，需要 {needed} 个"
- en: "the system"
  zh: "操作系统"
- en: "the kernel"
  zh: "内核"
- en: "the architecture"
  zh: "架构"
- en: "the runtime"
  zh: "容器运行时"
- en: "repositories"
  zh: "软件源"
- en: "{first} with {second}"
  zh: "{first} 加 {second}"
- en: "absent"
  zh: "无"
- en: "it adds the {added} and lacks the {lacking}"
  zh: "多了{added}，少了{lacking}"
- en: "it adds the {added}"
  zh: "多了{added}"
- en: "it lacks the {lacking}"
  zh: "少了{lacking}"
- en: "package {name} is {own}, not {usual}"
  zh: "软件包 {name}：本节点 {own}，多数节点 {usual}"
- en: "{name} is {own}, not {usual}"
  zh: "{name}：本节点 {own}，多数节点 {usual}"
- en: "The node is like the others of its role"
  zh: "节点与同角色的其他节点一致"
- en: "page 56390d"
  zh: |-
    ## 检查内容
    比较同一角色各节点的操作系统、内核、架构、容器运行时、已启用的软件源，以及 systemd、iptables、runc、NFS 客户端等关键软件包的版本。若另有一个取值最常见，且其节点数至少是本节点取值的两倍，则对本节点警告。分布较均匀时不认定哪个节点异常，差异只列在证据中。

    ## 为何重要
    四个 Pod 中有一个卡住，原因往往是某个节点的配置与众不同。为某个系统版本准备的软件包也未必适用于另一个版本。

    ## 如何修复
    把该节点调整到与其他节点一致。若差异是有意的，把 `fleet.drift` 加入该节点的 `gapcheck_skip`。
- en: "no other node of its role was read"
  zh: "未采集到同角色的其他节点"
- en: "{name}: unlike {count} nodes of the role {role}"
  zh: "{name}：与 {role} 角色的 {count} 个节点不同"
- en: "{name} varies within the role {role}; here it is {value}"
  zh: "{name}：{role} 角色的各节点不一致，本节点为 {value}"
- en: "it is not the odd one out in its role"
  zh: "与同角色的节点相比没有异常"
- en: "differs from most of its role: {how}"
  zh: "与同角色的多数节点不同：{how}"
- en: "# Bring this node in line with the others. If it is meant to differ, add fleet.drift to its gapcheck_skip."
  zh: "# 把此节点调整到与其他节点一致。若差异是有意的，把 fleet.drift 加入它的 gapcheck_skip。"
- en: "A new node gets the cluster's version of Kubernetes"
  zh: "新节点的 Kubernetes 版本与集群一致"
- en: "page 572c05"
  zh: |-
    ## 检查内容
    使用 `--adding` 时，把 inventory（清单）指定的版本与控制平面节点上 API server 的版本（或 `--kubeconfig` 所指集群的版本）比较。新节点的次版本高于集群，或落后超过三个次版本时失败；使用 kubeadm 时，只要次版本不同就失败。其他差异给出警告。

    ## 为何重要
    集群建成后，inventory 或安装程序往往已经更新。kubelet 比 API server 新是不受支持的，kubeadm 也只能加入次版本与自己相同的集群。

    ## 如何修复
    把 inventory 中的版本设为集群的版本，加入之后再升级。
- en: "no node is added to a running cluster (--adding)"
  zh: "本次未向运行中的集群添加节点（--adding）"
- en: "no control plane told its version; give --kubeconfig to ask the cluster"
  zh: "未能从任何控制平面节点获取版本；可指定 --kubeconfig 向集群查询"
- en: "# Set {variable} to the cluster's release, {running}."
  zh: "# 把 {variable} 设为集群的版本 {running}。"
- en: "the cluster runs {running}, and the inventory names no version"
  zh: "集群的版本是 {running}，而 inventory 未指定版本"
- en: "the cluster runs {running}, and this node would get {planned}"
  zh: "集群的版本是 {running}，而此节点将安装 {planned}"
- en: "the node will get the cluster's {running}"
  zh: "节点将安装与集群相同的版本 {running}"
- en: "The node's name is valid in Kubernetes"
  zh: "节点名符合 Kubernetes 的要求"
- en: "page 15b162"
  zh: |-
    ## 检查内容
    节点注册所用的名称最长 63 个字符，只能包含小写字母、数字、`-` 和 `.`，且每一段都以字母或数字开头和结尾。该名称由安装程序指定（kubespray 使用 inventory（清单）中的名称），未指定则取主机名。主机名含大写字母、为 `localhost` 或重启后会改变时警告。

    ## 为何重要
    安装程序的断言会因名称不合法而中止，或 API server 拒绝该节点并报“a lowercase RFC 1123 subdomain must consist of ...”。

    ## 如何修复
    按检查结果的提示，在 inventory 中给主机改名，或运行 `hostnamectl set-hostname`。
- en: "{name} has an underscore"
  zh: "{name}含有下划线"
- en: "{name} has a capital letter"
  zh: "{name}含有大写字母"
- en: "{name} has the character {character}"
  zh: "{name}含有字符 {character}"
- en: "{name} is longer than {limit} characters"
  zh: "{name}超过 {limit} 个字符"
- en: "{name} has a part that does not start and end with a letter or digit"
  zh: "{name}中有一段的开头或结尾不是字母或数字"
- en: "the node name \"{name}\""
  zh: "节点名“{name}”"
- en: "# The name comes from the inventory. Change it there, for example to {valid}."
  zh: "# 该名称来自 inventory，请在其中修改，例如改为 {valid}。"
- en: "the host name \"{hostname}\""
  zh: "主机名“{hostname}”"
- en: "{flaw}; the node will be called {name}"
  zh: "{flaw}；节点名将为 {name}"
- en: "the node would register as {name}"
  zh: "节点将以 {name} 为名注册"
- en: "the host name is {hostname}, but /etc/hostname makes it {saved} at the next boot"
  zh: "主机名是 {hostname}，但重启后会按 /etc/hostname 变为 {saved}"
- en: "the node will be called {name}"
  zh: "节点名将为 {name}"
- en: "Node names resolve to the right addresses"
  zh: "节点名解析到正确的地址"
- en: "page ee0b17"
  zh: |-
    ## 检查内容
    在每个节点上，自身的名称必须解析到本机的某个地址，`/etc/hosts` 不得把其他节点的名称指向错误的地址，`localhost` 必须是回环地址。地址错误时失败；若安装程序会改写 hosts 文件，则只警告。名称无法解析，或解析到回环地址（如 Debian 的 `127.0.1.1` 一行）时警告。使用 `tos` profile 时，每个节点还必须能解析各控制平面节点的名称，且上述情况一律判为失败。inventory（清单）要求节点访问的名称（如时间服务器或 webhook）无法解析时也会警告。`localhost` 只解析到 `::1` 时警告；1.30.2 之前的 kubeadm 用这个名称访问 kubelet，此时判为失败。`localhost` 指向其他地址时失败；但若 kubeadm 版本更新，且 Calico 和回环地址上的负载均衡器都不会用到它，则只警告。

    ## 为何重要
    过时的记录会让 etcd 或 ZooKeeper 的成员连到别的机器。按自身名称绑定的服务会只监听回环地址。名称无法解析时，sudo 和 kubeadm 会一直等待 DNS 服务器。

    ## 如何修复
    在所有节点的 `/etc/hosts` 中，为每个节点各写一行，填写其真实地址。
- en: "# Give {name} a line in /etc/hosts, with the node's address."
  zh: "# 在 /etc/hosts 中为 {name} 添加一行，填写该节点的地址。"
- en: "the node will dial {name}, which does not resolve"
  zh: "节点需要访问 {name}，但该名称无法解析"
- en: "# Add {name} to the site's DNS or to /etc/hosts, or name a server of the site instead."
  zh: "# 把 {name} 加入现场的 DNS 或 /etc/hosts，或改用现场的服务器。"
- en: "the host name is {name}, not one of its own"
  zh: "主机名是 {name}，节点没有自己的名称"
- en: "the node's own name does not resolve to it: /etc/nsswitch.conf leaves out /etc/hosts"
  zh: "节点自身的名称未解析到本机：/etc/nsswitch.conf 未启用 /etc/hosts"
- en: "the node's own name does not resolve"
  zh: "节点自身的名称无法解析"
- en: "{name} resolves to {first}"
  zh: "{name} 解析到 {first}"
- en: "{name} resolves to {foreign}, which is not an address of this node"
  zh: "{name} 解析到 {foreign}，这不是本节点的地址"
- en: "the node's own name resolves to the loopback address {first}"
  zh: "节点自身的名称解析到回环地址 {first}"
- en: "{name} as {listed}, not {real}"
  zh: "{name} 写成了 {listed}（应为 {real}）"
- en: "/etc/hosts lists {entries}"
  zh: "/etc/hosts 中 {entries}"
- en: "# Correct these lines of /etc/hosts:\n{lines}"
  zh: "# 把 /etc/hosts 中的相应行改为：\n{lines}"
- en: "{name} does not resolve"
  zh: "{name} 无法解析"
- en: "{name} is not in /etc/hosts, and only inventory names are looked up"
  zh: "{name} 不在 /etc/hosts 中，而 gapcheck 只查询 inventory 中的名称"
- en: "# In /etc/hosts, keep localhost only on the lines of 127.0.0.1 and ::1."
  zh: "# 在 /etc/hosts 中，只在 127.0.0.1 和 ::1 两行保留 localhost。"
- en: "localhost resolves to {address}"
  zh: "localhost 解析到 {address}"
- en: "localhost resolves only to ::1, and the kubelet's health port is on 127.0.0.1"
  zh: "localhost 只解析到 ::1，而 kubelet 的健康检查端口在 127.0.0.1 上"
- en: "localhost does not resolve"
  zh: "localhost 无法解析"
- en: "No other node has the same name, address or hardware identity"
  zh: "名称、地址和硬件标识不与其他节点重复"
- en: "page 2b3d9f"
  zh: |-
    ## 检查内容
    两个节点的注册名称、在集群中使用的地址、该地址所在网卡的 MAC 地址或 product UUID 相同时失败。`/etc/machine-id` 重复或缺失，以及 Kubernetes 不会用到的主机名重复时警告。`docker0` 等其他网卡不计入；UUID 缺失或只是固件填充的默认值也不计入。同时使用 `--adding` 和 `--kubeconfig` 时，还会把新节点与集群现有的节点列表比对。

    ## 为何重要
    克隆出来的机器会互相覆盖 Node 对象，或收走对方的数据包。systemd 根据 machine ID 生成 VXLAN 接口的 MAC 地址和 DHCP 标识。

    ## 如何修复
    为每台克隆机设置独立的名称和 machine ID，并在虚拟化平台上重新生成 MAC 地址和 UUID。
- en: "two inventory names share the login address {machine}"
  zh: "inventory 中有两个名称使用同一登录地址 {machine}"
- en: "# Give each machine one inventory name, and list that name in all of its groups."
  zh: "# 每台机器在 inventory 中只用一个名称，并把该名称列入它所属的各个组。"
- en: "it is the same machine as {other}"
  zh: "与 {other} 是同一台机器"
- en: "{first} and {more} more"
  zh: "{first} 及另外 {more} 个"
- en: "no other node that was checked has the same name, address or identifiers"
  zh: "名称、地址和标识均不与其他已检查的节点重复"
- en: "the cluster has a node {name} already, at {addresses}"
  zh: "集群中已有节点 {name}，地址为 {addresses}"
- en: "the cluster's node {theirs} has {address}"
  zh: "集群中的节点 {theirs} 已使用 {address}"
- en: "# Give the new node another name and address. Only if the old node is gone for good, on a control plane:\n#   kubectl delete node {theirs}"
  zh: "# 为新节点换一个名称和地址。只有确认旧节点已永久下线，才在控制平面节点上执行：\n#   kubectl delete node {theirs}"
- en: "there is no machine ID in /etc/machine-id, so the journal and the kubelet have none to go by"
  zh: "/etc/machine-id 中没有 machine ID，journal 和 kubelet 无法据此识别本机"
- en: "systemd-machine-id-setup && systemctl restart systemd-journald"
- en: "the host name {value} is shared by {nodes}"
  zh: "{nodes} 的主机名相同，都是 {value}"
- en: "# Give each node a name of its own, in place of NAME:\n#   hostnamectl set-hostname NAME"
  zh: "# 为每个节点设置不同的名称（替换 NAME）：\n#   hostnamectl set-hostname NAME"
- en: "the node name {value} is shared by {nodes}"
  zh: "{nodes} 的节点名相同，都是 {value}"
- en: "# Give each node a name of its own in the inventory."
  zh: "# 在 inventory 中为每个节点设置不同的名称。"
- en: "the address {value} is shared by {nodes}"
  zh: "{nodes} 的地址相同，都是 {value}"
- en: "# Give each node an address of its own. If another interface has one, name that in the variable {variable}."
  zh: "# 为每个节点分配不同的地址。若其他网卡上已有这样的地址，把它填入变量 {variable}。"
- en: "the MAC address {value} is shared by {nodes}"
  zh: "{nodes} 的 MAC 地址相同，都是 {value}"
- en: "# Have the hypervisor generate a new MAC address, and remove any that the network configuration sets."
  zh: "# 在虚拟化平台上重新生成 MAC 地址，并删除网络配置中写死的 MAC 地址。"
- en: "the product UUID {value} is shared by {nodes}"
  zh: "{nodes} 的 product UUID 相同，都是 {value}"
- en: "# Have the hypervisor generate a new UUID (VMware: uuid.bios; libvirt: <uuid>), and restart the machine."
  zh: "# 在虚拟化平台上重新生成 UUID（VMware：uuid.bios；libvirt：<uuid>），然后重启机器。"
- en: "the machine ID {value} is shared by {nodes}"
  zh: "{nodes} 的 machine ID 相同，都是 {value}"
- en: "# Run this on all of these nodes but one, and then reboot them:\nrm -f /etc/machine-id /var/lib/dbus/machine-id && systemd-machine-id-setup"
  zh: "# 保留其中一个节点不动，在其余节点上执行以下命令并重启：\nrm -f /etc/machine-id /var/lib/dbus/machine-id && systemd-machine-id-setup"
- en: "The cgroup controllers are there, in a version that the kubelet accepts"
  zh: "cgroup 控制器齐全，且 kubelet 支持该 cgroup 版本"
- en: "page 325f54"
  zh: |-
    ## 检查内容
    未挂载 cgroup，或 cpu、cpuset、memory、pids 中任一控制器不可用时失败（cgroup v1 还要求 cpuacct、devices 和 freezer）。若 inventory（清单）指定了 Kubernetes 版本，以下情况也会失败：1.19 之前使用 cgroup v2；1.32 起使用没有 freezer 的 cgroup v2；1.35 起使用 cgroup v1。最后一种情况，若 `kubelet_fail_cgroup_v1` 为 false 且 kubeadm 忽略 `SystemVerification`，则只警告，两者缺一不可。使用 `kubespray` profile 且未指定版本时，cgroup v1 会给出警告。

    ## 为何重要
    kubeadm 会报“missing required cgroups”并中止，或 kubelet 启动即退出。有些开发板和系统镜像默认禁用了 memory 控制器。

    ## 如何修复
    按检查结果的提示修改内核启动参数，然后重启。
- en: "no cgroups are mounted at {root}"
  zh: "{root} 上未挂载 cgroup"
- en: "# systemd mounts them at boot. In a container, have the host provide /sys/fs/cgroup."
  zh: "# cgroup 由 systemd 在开机时挂载。若节点是容器，请让宿主机提供 /sys/fs/cgroup。"
- en: "cgroup v1 with all controllers, which serves up to Kubernetes 1.34"
  zh: "cgroup v1，控制器齐全，最高可用于 Kubernetes 1.34"
- en: "cgroup {version} with all controllers"
  zh: "cgroup {version}，控制器齐全"
- en: "# Remove any cgroup_disable from the kernel's command line."
  zh: "# 从内核启动参数中删除所有 cgroup_disable。"
- en: "cgroup {version} lacks the controllers {names}"
  zh: "cgroup {version} 缺少控制器 {names}"
- en: "cgroup v2 lacks the freezer, which came with Linux 5.2"
  zh: "cgroup v2 缺少 freezer（Linux 5.2 起才提供）"
- en: "# Install and boot a newer kernel."
  zh: "# 安装更新的内核并用它启动。"
- en: "the node uses cgroup v1, which the kubelet of Kubernetes 1.{minor} refuses"
  zh: "节点使用 cgroup v1，Kubernetes 1.{minor} 的 kubelet 会拒绝启动"
- en: "the node uses cgroup v1, which kubeadm 1.{minor} refuses unless it is told not to"
  zh: "节点使用 cgroup v1，除非指定忽略，否则 kubeadm 1.{minor} 会拒绝安装"
- en: "the node uses cgroup v1, and without {variable} the installer may choose a Kubernetes that refuses it"
  zh: "节点使用 cgroup v1，且未设置 {variable}，安装程序可能选用不支持 cgroup v1 的 Kubernetes 版本"
- en: "the node uses cgroup v2, which the kubelet of Kubernetes 1.{minor} does not know"
  zh: "节点使用 cgroup v2，而 Kubernetes 1.{minor} 的 kubelet 尚不支持"
- en: "# This kernel has no cgroup v2. Install a newer system, or Kubernetes 1.34 or earlier."
  zh: "# 此内核没有 cgroup v2。请安装更新的系统，或使用 Kubernetes 1.34 及更早的版本。"
- en: "The kernel's limits leave room for pods"
  zh: "内核的各项上限足以运行 Pod"
- en: "page aa66c4"
  zh: |-
    ## 检查内容
    每个 Pod 都要用到的某项 `user.max_*_namespaces` 小于 16 时失败，小于节点的 Pod 数时警告；user 命名空间可以关闭。root 剩余的 inotify 实例不足 16 个时失败。inotify 上限低于内核默认的 128 和 8192，或上限为 128 而每节点 Pod 数超过 110 时警告。若安装程序沿用正在运行的容器运行时，其可打开文件数超过 1,048,576 时警告。

    ## 为何重要
    触及这些上限时会报“no space left on device”或“too many open files”，而节点的空间和文件句柄其实都很充裕。没有可用的 inotify，kubelet 会退出。容器会继承容器运行时的打开文件数上限，MySQL 和 HAProxy 又按这个上限分配内存。

    ## 如何修复
    在 `/etc/sysctl.d` 中调高相应的值，或为容器运行时的单元设置 `LimitNOFILE=1048576`。
- en: "{key} is {limit}, and each pod needs such a namespace"
  zh: "{key} 为 {limit}，而每个 Pod 都需要一个这类命名空间"
- en: "the kernel lacks {key}"
  zh: "内核没有 {key}"
- en: "{key} is {limit}, which is too low for {pods} pods"
  zh: "{key} 为 {limit}，不足以运行 {pods} 个 Pod"
- en: "inotify allows {instances} instances and {watches} watches"
  zh: "inotify 允许 {instances} 个实例、{watches} 个监视项"
- en: "without GNU find, the inotify instances in use cannot be counted"
  zh: "没有 GNU find，无法统计已使用的 inotify 实例"
- en: "{name} (pid {pid}) holds {count}"
  zh: "{name}（pid {pid}）占用 {count} 个"
- en: "root holds {held} of its {limit} inotify instances, too many for the kubelet"
  zh: "root 的 {limit} 个 inotify 实例已占用 {held} 个，剩余的不够 kubelet 使用"
- en: "{name} gives containers a limit of {limit} open files, so MySQL or HAProxy may run out of memory"
  zh: "{name} 给容器的打开文件数上限为 {limit}，MySQL 或 HAProxy 可能因此耗尽内存"
- en: "mkdir -p {folder} && printf '[Service]\\nLimitNOFILE={SOUND_OPEN_FILES}\\n' >{folder}/open-files.conf\nsystemctl daemon-reload && systemctl restart {service}"
- en: "The kernel has the modules and options that the cluster needs"
  zh: "内核具备集群所需的模块和编译选项"
- en: "page 1b541f"
  zh: |-
    ## 检查内容
    `overlay`、`br_netfilter`、`nf_conntrack`、`veth`，以及所选代理模式和网络插件需要的模块，必须已加载、已内置或可加载，其中包括 iptables 在规则首次用到时才加载的 `xt_` 模块。被 `modprobe.d`、内核启动参数或 `kernel.modules_disabled` 禁止的模块不算可加载。内核配置文件必须位于 kubeadm 查找的位置，并包含 kubeadm 和 Cilium 要求的选项。检查不会加载任何模块。

    ## 为何重要
    安装程序会因“Module br_netfilter not found”或 kubeadm 的系统校验而中止。常见的原因是内核升级后旧模块已被删除，而节点还没有重启。

    ## 如何修复
    重启进入已安装的内核、为当前内核安装额外模块，或去掉禁止加载该模块的配置。
- en: "loaded, built in or loadable: {names}"
  zh: "已加载、已内置或可加载：{names}"
- en: "the running kernel lacks {names}"
  zh: "当前内核缺少 {names}"
- en: "the running kernel lacks {names}, and {folder} has no modules"
  zh: "当前内核缺少 {names}，且 {folder} 中没有任何模块"
- en: "# If the kernel was updated, reboot. Else boot one that has them."
  zh: "# 若升级过内核，请重启；否则换用带有这些模块的内核启动。"
- en: "no sign of {names}, and {folder} has no modules"
  zh: "未发现 {names}，且 {folder} 中没有任何模块"
- en: "# If the kernel was updated, reboot."
  zh: "# 若升级过内核，请重启。"
- en: "module_blacklist on the kernel's command line"
  zh: "module_blacklist 内核启动参数"
- en: "the install line in {path}"
  zh: "{path} 中的 install 行"
- en: "# Remove {bar}, and reboot."
  zh: "# 删除 {bar}，然后重启。"
- en: "# Remove {bar}, then:\nmodprobe -a {names}"
  zh: "# 删除 {bar}，然后执行：\nmodprobe -a {names}"
- en: "{bar} bars the module {name}"
  zh: "模块 {name} 无法加载，禁止它的是 {bar}"
- en: "{bar} bars the modules {names}"
  zh: "模块 {names} 无法加载，禁止它们的是 {bar}"
- en: "yum install -y kernel-modules-$(uname -r) kernel-modules-extra-$(uname -r)"
- en: "# Install the modules of the running kernel, or boot one that has them."
  zh: "# 安装当前内核的模块，或换用带有这些模块的内核启动。"
- en: "the kernel's options can be read only after loading the module configs"
  zh: "须先加载 configs 模块才能读取内核编译选项"
- en: "modprobe configs"
- en: "the running kernel's configuration is neither in /boot nor in /proc/config.gz"
  zh: "/boot 和 /proc/config.gz 中都没有当前内核的配置"
- en: "# If the kernel was updated, reboot. Else put its configuration in /boot/config-$(uname -r)."
  zh: "# 若升级过内核，请重启；否则把内核配置放到 /boot/config-$(uname -r)。"
- en: "Cilium needs them"
  zh: "Cilium 需要这些选项"
- en: "the kernel is built without {off}"
  zh: "内核编译时未启用 {off}"
- en: "# Boot the distribution's own kernel, or rebuild this one with these options."
  zh: "# 换用发行版自带的内核启动，或启用这些选项后重新编译内核。"
- en: "kernel {kernel} is older than the {floor} that {plugin} supports"
  zh: "内核 {kernel} 低于 {plugin} 支持的最低版本 {floor}"
- en: "# Install and boot a newer kernel, or choose an older release of {name}."
  zh: "# 安装更新的内核并用它启动，或选用较旧版本的 {name}。"
- en: "{file} sets {key}, which the kernel lacks, so the installer cannot reload it"
  zh: "{file} 设置了内核中不存在的 {key}，安装程序重新加载该文件时会失败"
- en: "the inventory sets the sysctl {key}, which the kernel lacks"
  zh: "inventory 设置了内核中不存在的 sysctl 参数 {key}"
- en: "# Correct the key in the inventory, or remove it."
  zh: "# 在 inventory 中更正或删除该参数。"
- en: "The kernel forwards pod traffic"
  zh: "内核能转发 Pod 流量"
- en: "page 51a4f5"
  zh: |-
    ## 检查内容
    `net.ipv4.ip_forward` 或 `net.bridge.bridge-nf-call-iptables` 未开启（新装的系统大多如此），或开机时会被 `/etc/sysctl.conf`、`/etc/sysctl.d` 关闭时警告。IPv6 或双栈集群还会检查对应的 IPv6 参数。`/proc/sys` 只读导致安装程序无法设置，或集群需要 IPv6 而节点已将其禁用时失败。若安装程序会重新加载某个 sysctl 文件（如 kubespray），该文件含有内核中不存在的参数时失败。使用 Calico 时，`arp_ignore` 为 2 或 8 会警告；`strictARP` 所设的 1 可以通过。

    ## 为何重要
    安装程序会设置这些值，单独使用 kubeadm 则会因此中止。若安全加固文件把某个值改回 0，下次重启或执行 `sysctl --system` 后，Pod 将无法与其他节点通信。

    ## 如何修复
    在 `/etc/sysctl.d` 下的文件中设置这些值，并删除关闭它们的配置行。
- en: "on: {keys}"
  zh: "已开启：{keys}"
- en: "{key} is {value}, which cuts the node off from Calico's pods"
  zh: "{key} 为 {value}，会导致节点与 Calico 的 Pod 不通"
- en: "# Remove ipv6.disable=1 from the kernel's command line, and disable_ipv6 from /etc/sysctl.*\n# If the command line had it, reboot. Else:\nsysctl -w {key}=0"
  zh: "# 从内核启动参数中删除 ipv6.disable=1，并从 /etc/sysctl.* 中删除 disable_ipv6。\n# 若启动参数中有该项，请重启；否则执行：\nsysctl -w {key}=0"
- en: "the cluster uses IPv6, and the node has it disabled"
  zh: "集群使用 IPv6，但节点禁用了 IPv6"
- en: "{path} sets {key} to 0 at boot"
  zh: "{path} 会在开机时把 {key} 设为 0"
- en: "{first} and {next}"
  zh: "{first} 和 {next}"
- en: "{names} is off"
  zh: "{names} 未开启"
- en: "{names} are off"
  zh: "{names} 均未开启"
- en: "# The node seems to be a container. Have its host set the values, or mount /proc/sys writable."
  zh: "# 节点似乎是容器。请在宿主机上设置这些值，或以可写方式挂载 /proc/sys。"
- en: "{off}, and /proc/sys is read-only"
  zh: "{off}，且 /proc/sys 为只读"
- en: "The kernel is new enough"
  zh: "内核版本足够新"
- en: "page d45019"
  zh: |-
    ## 检查内容
    以下情况失败：内核低于 profile 的最低要求（3.10）；使用 Cilium 时低于 4.9.17；使用 Cilium 或 Flannel 的 WireGuard 时低于 5.6；使用 kube-proxy 的 nftables 模式时低于 5.13。若 inventory（清单）指定了 Kubernetes 版本，还会套用该版本 kubeadm 的规则：1.32.0 至 1.32.9 拒绝低于 4.19 的内核，1.33.0 和 1.33.1 只接受 5.4、5.10、5.15 以及 6 以上的内核。之后的版本只警告。

    内核低于网络插件支持的版本时警告：Cilium 1.13 起要求 4.19.57，1.16 起要求 5.4，1.18 起要求 5.10；Calico 3.29 起要求 4.18。RHEL 8.6 及以上的 4.18 内核视为满足上述全部要求。内核低于 4.18 且已知 Cilium 不低于 1.13 时失败。

    ## 为何重要
    安装程序会因自身的断言或 kubeadm 的“unsupported kernel release”而中止。除上述版本外，RHEL 8 的 4.18 内核都可以使用。

    ## 如何修复
    换用更新的内核启动，或选用支持当前内核的 Kubernetes 版本或网络插件。
- en: "the kernel release"
  zh: "内核版本"
- en: "kernel {release} is older than {minimum}"
  zh: "内核 {release} 低于 {minimum}"
- en: "kernel {release}"
  zh: "内核 {release}"
- en: "kernel {release} is older than the {minimum} that {value} needs"
  zh: "内核 {release} 低于 {value} 所需的 {minimum}"
- en: "# Install and boot a newer kernel. Or do without {value}."
  zh: "# 安装更新的内核并用它启动，或不使用 {value}。"
- en: "# Use a later patch release of Kubernetes 1.{minor}, or a newer kernel.\n# Or add SystemVerification to kubeadm's ignored errors ({variable})."
  zh: "# 使用 Kubernetes 1.{minor} 更新的补丁版本，或升级内核。\n# 也可以把 SystemVerification 加入 kubeadm 忽略的错误（{variable}）。"
- en: "kubeadm 1.{minor}.{patch} refuses kernel {release}"
  zh: "kubeadm 1.{minor}.{patch} 不接受内核 {release}"
- en: "Kubernetes 1.{minor} no longer supports kernel {release}"
  zh: "Kubernetes 1.{minor} 已不再支持内核 {release}"
- en: "The processor can run today's images"
  zh: "CPU 能运行当前的镜像"
- en: "page 8714d8"
  zh: |-
    ## 检查内容
    x86-64 的 CPU 必须达到 x86-64-v2 级别，即支持 SSE3 至 SSE4.2、POPCNT、CMPXCHG16B 和 LAHF。达不到时，若使用 Calico 3.31 或更高版本则失败；否则只警告，因为 Kubernetes 本身仍能运行。

    ## 为何重要
    Calico 和所有基于 RHEL 9 构建的镜像会在启动时报“CPU does not support x86-64-v2”并退出。物理 CPU 几乎都支持这些指令，只是被虚拟化平台屏蔽了。

    ## 如何修复
    把虚拟机的 CPU 型号设为与宿主机相同，不要用 `kvm64` 或 `qemu64`。在 Hyper-V 上关闭处理器兼容性。
- en: "{architecture} has no such levels"
  zh: "{architecture} 没有这类指令集级别"
- en: "the processor is x86-64-v2 or later"
  zh: "CPU 达到 x86-64-v2 或更高级别"
- en: "the processor is below x86-64-v2, which Calico {version} needs"
  zh: "CPU 未达到 Calico {version} 所需的 x86-64-v2"
- en: "the processor is below x86-64-v2, which Calico from 3.31 and images built on RHEL 9 need"
  zh: "CPU 未达到 x86-64-v2，而 Calico 3.31 及以上版本和基于 RHEL 9 构建的镜像都需要它"
- en: "# Set the virtual machine's processor model to host (Proxmox) or host-passthrough (libvirt), or turn Hyper-V's\n# processor compatibility off. Then power the machine off and on."
  zh: "# 把虚拟机的 CPU 型号设为 host（Proxmox）或 host-passthrough（libvirt），或关闭 Hyper-V 的\n# 处理器兼容性，然后关机再开机。"
- en: "it lacks {flags}"
  zh: "缺少 {flags}"
- en: "There are enough CPUs and memory for the role"
  zh: "CPU 和内存满足角色的要求"
- en: "page c8757f"
  zh: |-
    ## 检查内容
    控制平面节点须满足 kubeadm 的要求：2 个 CPU、1700 MiB 内存。profile 还按角色给出安装程序的最低要求，可由 kubespray 的 `minimal_master_memory_mb` 和 `minimal_node_memory_mb` 覆盖。若 inventory（清单）让安装程序忽略某项最低要求，则只警告。

    ## 为何重要
    安装程序会拒绝该节点，而且往往是在其他节点都准备好之后。内存以内核报告的数值为准，它小于机器的标称容量。

    ## 如何修复
    为机器增加 CPU 或内存。
- en: "{count} CPU"
  zh: "{count} 个 CPU"
- en: "{count} CPUs"
  zh: "{count} 个 CPU"
- en: "{mib} MiB of memory"
  zh: "{mib} MiB 内存"
- en: "{cpus} and {memory}"
  zh: "{cpus}，{memory}"
- en: "has {has}, and the role {role} needs {needed}"
  zh: "只有 {has}，而 {role} 角色至少需要 {needed}"
- en: "# Give it {amount} or more."
  zh: "# 至少配置 {amount}。"
- en: "cannot tell whether the installer stops at {place}: {doubt}"
  zh: "无法判断安装程序是否会在 {place} 中止：{doubt}"
- en: "# Change the inventory or the node so that this is false: {condition}"
  zh: "# 修改 inventory 或节点，使以下条件不成立：{condition}"
- en: "# Change the inventory or the node so that this is true: {condition}"
  zh: "# 修改 inventory 或节点，使以下条件成立：{condition}"
- en: "the installer will stop: {message}"
  zh: "安装程序将中止：{message}"
- en: "{name} is {value}"
  zh: "{name} 为 {value}"
- en: "this release will leave {hosts} out of the group {group}, which a {role} needs"
  zh: "此版本的安装程序不会把 {hosts} 放入 {group} 组，而 {role} 角色必须属于该组"
- en: "# List the hosts of {listed_in} in {group} too, or use this release's group names."
  zh: "# 把 {listed_in} 中的主机也列入 {group}，或改用此版本的组名。"
- en: "No security software bars the cluster's programs"
  zh: "没有安全软件拦截集群的程序"
- en: "page d0be30"
  zh: |-
    ## 检查内容
    fapolicyd 正在运行、不处于 permissive 模式且有规则拒绝不受信任的程序时失败。若更靠前的规则已放行集群程序或网络插件的目录，说明现场已做过处理，则只警告。发现 Microsoft Defender、Trend Micro、Carbon Black、Trellix、FireEye 或 CrowdStrike 的 agent 时警告，因为无法读取它们的策略。

    ## 为何重要
    按 STIG 加固的系统镜像通常带有 fapolicyd。它只信任来自软件包的文件，因此容器运行时的 shim 和网络插件即使以 root 运行也会报“operation not permitted”。厂商的 agent 也可能这样拦截，或丢弃 Pod 的流量。

    ## 如何修复
    停用 fapolicyd，或在拒绝规则之前放行集群的目录。请 agent 的管理方配置针对 Kubernetes 的排除项。
- en: "fapolicyd does not enforce, and no known security agent runs"
  zh: "fapolicyd 未启用拦截，也没有已知的安全 agent 在运行"
- en: "fapolicyd enforces, and its rules may not allow all of the cluster's programs"
  zh: "fapolicyd 已启用拦截，其规则可能未放行集群的全部程序"
- en: "fapolicyd enforces, and will deny the programs that come from no package"
  zh: "fapolicyd 已启用拦截，会拒绝运行不是来自软件包的程序"
- en: "# If fapolicyd must stay on, allow {folders} and the runtime's folders in /etc/fapolicyd/rules.d. Else:\nsystemctl disable --now fapolicyd"
  zh: "# 若必须保留 fapolicyd，请在 /etc/fapolicyd/rules.d 中放行 {folders} 和容器运行时的目录；否则执行：\nsystemctl disable --now fapolicyd"
- en: "a security agent runs, and may block the cluster's programs or traffic: {products}"
  zh: "有安全 agent 在运行，可能拦截集群的程序或流量：{products}"
- en: "# Ask its owners to apply the vendor's exclusions for Kubernetes to this node."
  zh: "# 请其管理方在此节点上应用厂商针对 Kubernetes 的排除项。"
- en: "root's PATH lacks {folders}, so the installer's tasks will not find {names}"
  zh: "root 的 PATH 中没有 {folders}，安装程序的任务将找不到 {names}"
- en: "# Add {folders} to secure_path with visudo, or to the PATH of the login if that is root:\n#   Defaults secure_path=\"{path}:{folders}\""
  zh: "# 用 visudo 把 {folders} 加入 secure_path；若直接以 root 登录，则加入其 PATH：\n#   Defaults secure_path=\"{path}:{folders}\""
- en: "{name}, which the installer runs and does not install, is missing"
  zh: "缺少 {name}：安装程序要用到它，但不会安装它"
- en: "# Install the package that holds {name}.\n{install}"
  zh: "# 安装提供 {name} 的软件包。\n{install}"
- en: "the installer's tasks read {name}, which root's environment lacks"
  zh: "安装程序的任务要读取 {name}，但 root 的环境中没有该变量"
- en: "# Log in as root over SSH, or keep it with visudo:\n#   Defaults env_keep += \"{name}\""
  zh: "# 直接以 root 通过 SSH 登录，或用 visudo 保留该变量：\n#   Defaults env_keep += \"{name}\""
- en: "The installer can change the files that it edits"
  zh: "安装程序能修改它要编辑的文件"
- en: "page b2da18"
  zh: |-
    ## 检查内容
    profile 列出了安装程序要修改的文件和目录，如 `/etc/resolv.conf`、`/etc/hosts`、`/etc/passwd` 和 `/etc/sysctl.d`。其中任何一个或其所在目录不可修改（immutable）、只能追加或位于只读挂载上，或要设置的时区不存在时失败。只有部分版本会修改该文件，或文件缺失而安装程序不会创建时警告。无需修改的文件不算问题。检查不会写入任何内容。

    ## 为何重要
    安全加固脚本会用 `chattr +i` 锁定这些文件，也有人为防止 `resolv.conf` 被反复覆盖而这样做。此时安装程序即使以 root 运行，也会报“Operation not permitted”并中止。

    ## 如何修复
    安装期间去掉该属性，或重新挂载文件系统。
- en: "the profile lists no file that the installer changes"
  zh: "profile 未列出安装程序要修改的文件"
- en: "{count} path can be changed"
  zh: "{count} 个路径可以修改"
- en: "{count} paths can be changed"
  zh: "{count} 个路径均可修改"
- en: "{path} is missing, and the installer edits it without creating it"
  zh: "{path} 不存在，而安装程序只编辑、不创建该文件"
- en: "{point} is mounted read-only, and the installer changes {path}"
  zh: "{point} 以只读方式挂载，而安装程序要修改 {path}"
- en: "{locked} is append-only, and the installer replaces it"
  zh: "{locked} 被设为只能追加，而安装程序要替换它"
- en: "{path} is immutable, and the installer changes it"
  zh: "{path} 被设为不可修改（immutable），而安装程序要修改它"
- en: "{locked} is immutable, and the installer changes {path}"
  zh: "{locked} 被设为不可修改（immutable），而安装程序要修改 {path}"
- en: "the node knows no time zone {zone}"
  zh: "节点上没有时区 {zone}"
- en: "# Name one of these in the inventory:\ntimedatectl list-timezones"
  zh: "# 从以下命令列出的时区中选一个写入 inventory：\ntimedatectl list-timezones"
- en: "systemd runs the node"
  zh: "节点由 systemd 管理"
- en: "page 05bc4b"
  zh: |-
    ## 检查内容
    节点不是由 systemd 启动，或安装程序要启动的单元被屏蔽（masked）时失败。对于 RHEL 和 CentOS 7.4 之前的 systemd，kubelet 确定使用 `systemd` cgroup 驱动时失败，可能使用时警告。

    ## 为何重要
    安装程序以 systemd 单元的形式启动 etcd、容器运行时和 kubelet。容器或 chroot 中即使有 `systemctl`，也未必有 systemd 在运行。systemd 过旧时，kubelet 会报“Cannot set property TasksAccounting”并退出。

    ## 如何修复
    使用由 systemd 启动的机器。解除对相应单元的屏蔽，或升级 systemd。
- en: "systemd {release} lacks TasksAccounting, which the systemd cgroup driver needs"
  zh: "systemd {release} 不支持 TasksAccounting，而 systemd cgroup 驱动需要它"
- en: "yum update -y systemd"
- en: "{unit} is masked, and the installer needs it"
  zh: "{unit} 已被屏蔽（masked），而安装程序需要它"
- en: "systemctl unmask {}"
- en: "systemd is running"
  zh: "systemd 正在运行"
- en: "# Use a machine that boots with systemd."
  zh: "# 请使用由 systemd 启动的机器。"
- en: "the node was not booted with systemd"
  zh: "节点不是由 systemd 启动的"
- en: "process 1 is {name}"
  zh: "1 号进程是 {name}"
- en: "Ansible finds a Python that it can use"
  zh: "Ansible 能找到可用的 Python"
- en: "page 3fa04d"
  zh: |-
    ## 检查内容
    运行 `ansible_python_interpreter` 指定的解释器；未指定则运行 Ansible 会自动发现的那个，包括 RHEL 8 的 `platform-python`。解释器不存在、无法启动，或版本低于 profile 的最低要求或安装程序所用 Ansible 的要求时失败。未提供安装程序目录时，若只有旧版安装程序支持该版本则警告。该变量是只有 Ansible 运行时才能渲染的模板时，也会警告。

    ## 为何重要
    每个 Ansible 模块都靠节点上的 Python 运行。没有合适的 Python，第一个任务就会报“No such file or directory”或 `SyntaxError` 而失败。

    ## 如何修复
    安装 Python 3，或更正 `ansible_python_interpreter`。
- en: "{variable} cannot be rendered, so the Python that Ansible would discover was tried"
  zh: "无法渲染 {variable}，已改为测试 Ansible 会自动发现的 Python"
- en: "no Python is installed"
  zh: "未安装 Python"
- en: "# Set {variable} to {other}, or remove it from the inventory."
  zh: "# 把 {variable} 设为 {other}，或从 inventory 中删除该变量。"
- en: "{variable} is {interpreter}, which is not there"
  zh: "{variable} 为 {interpreter}，但该文件不存在"
- en: "{interpreter} does not start"
  zh: "{interpreter} 无法启动"
- en: "# Install Python {bound} or later, and name it in {variable}."
  zh: "# 安装 Python {bound} 或更高版本，并在 {variable} 中指定。"
- en: "{interpreter} is Python {version}"
  zh: "{interpreter} 是 Python {version}"
- en: "{found}, older than {bound}"
  zh: "{found}，低于 {bound}"
- en: "{found}; the installer's current releases need {bound}"
  zh: "{found}；较新版本的安装程序需要 {bound}"
- en: "SELinux and AppArmor will not get in the way"
  zh: "SELinux 和 AppArmor 不会妨碍安装"
- en: "page 137302"
  zh: |-
    ## 检查内容
    SELinux 处于 enforcing 模式或重启后将进入该模式，以及 `SELINUXTYPE` 被误填为模式名时警告。AppArmor 已启用但缺少 `apparmor_parser` 时也会警告。RKE2 和 k3s 可在 enforcing 模式下运行，但缺少各自的策略软件包时失败。

    ## 为何重要
    enforcing 模式的 SELinux 会阻止控制平面的 Pod 访问主机目录、阻止 HAProxy 绑定端口，而且只报一句“permission denied”。`SELINUXTYPE` 填错会导致节点无法开机。containerd 加载不了自己的 AppArmor 配置时，任何容器都无法启动。

    ## 如何修复
    运行 `setenforce 0`，并在 `/etc/selinux/config` 中设置 `SELINUX=permissive`。若必须保持 enforcing，请安装 `container-selinux`，并确认安装程序支持该模式。
- en: "SELinux is enforcing, and {package} is installed"
  zh: "SELinux 处于 enforcing 模式，且已安装 {package}"
- en: "SELinux is enforcing, and the policy {package} is not installed"
  zh: "SELinux 处于 enforcing 模式，但未安装策略包 {package}"
- en: "# Bring {package} and container-selinux for this release, then:\nyum install -y ./*-selinux*.rpm"
  zh: "# 准备好适用于此系统版本的 {package} 和 container-selinux，然后执行：\nyum install -y ./*-selinux*.rpm"
- en: "SELinux is enforcing, and may deny the cluster's pods their host folders"
  zh: "SELinux 处于 enforcing 模式，可能阻止集群的 Pod 访问主机目录"
- en: "SELinux is permissive"
  zh: "SELinux 处于 permissive 模式"
- en: "SELinux is off"
  zh: "SELinux 已关闭"
- en: "{path} makes SELinux enforcing at the next boot"
  zh: "按 {path} 的配置，重启后 SELinux 将进入 enforcing 模式"
- en: "{path} has SELINUXTYPE={mode}, which names no policy"
  zh: "{path} 中写的是 SELINUXTYPE={mode}，这不是策略名"
- en: "AppArmor is on, and {parser} is missing"
  zh: "AppArmor 已启用，但缺少 {parser}"
- en: "The installer supports the system, and its basic programs are there"
  zh: "安装程序支持该系统，且基本程序齐全"
- en: "page 9cec86"
  zh: |-
    ## 检查内容
    发行版、版本和架构必须在 profile 列出的范围内。不在其中时，若安装程序会拒绝则失败；否则（或设置了 `allow_unsupported_distribution_setup` 时）只警告。kubeadm 要求的程序必须位于 root 的搜索路径（含 `sbin`）中：`cp`、`mount` 和 `losetup`，Kubernetes 1.32 之前还有 `nsenter`、`ip` 和 `iptables`。后两个会由安装程序补装，缺少时只警告。`conntrack` 和 `socat` 由 `repo.packages` 检查。安装程序不带路径直接调用的程序（如 `sysctl`）必须位于 sudo 之后的 `PATH` 中。提供了安装程序目录时，会针对该节点求值安装程序自己的断言，发行版是否受支持以断言为准。

    ## 为何重要
    安装程序会在第一个断言处中止、找不到适用于该系统的软件包，或最终遇到 kubeadm 的“not found in system path”。

    ## 如何修复
    使用受支持的系统、安装提示的软件包，或把提示的目录加入 sudoers 的 `secure_path`。
- en: "{system} on {architecture}"
  zh: "{system}，{architecture} 架构"
- en: "{described} is older than {oldest}"
  zh: "{described} 低于 {oldest}"
- en: "{name} {oldest} or later"
  zh: "{name} {oldest} 或更高版本"
- en: "{described} is unknown to the profile {name}"
  zh: "{described} 不在 profile {name} 的支持范围内"
- en: "the architecture {architecture} is unknown to the profile {name}"
  zh: "{architecture} 架构不在 profile {name} 的支持范围内"
- en: "the node is {own}, and the installer will bring it programs for {stated}"
  zh: "节点是 {own} 架构，而安装程序将为其安装 {stated} 架构的程序"
- en: "# Set {variable} to {own}."
  zh: "# 把 {variable} 设为 {own}。"
- en: "# Use a supported system: {supported}."
  zh: "# 请使用受支持的系统：{supported}。"
- en: "{name}, which kubeadm requires, is not installed"
  zh: "未安装 kubeadm 所需的 {name}"
- en: "the setting {name} still holds the placeholder {found}"
  zh: "配置项 {name} 中仍是占位符 {found}"
- en: "kubeadm stops with [ERROR {preflight}]"
  zh: "kubeadm 会报 [ERROR {preflight}] 并中止"
- en: "the profile has no such check"
  zh: "profile 中没有该检查项"
- en: "{title}: the command exits with {code}, not {expected}"
  zh: "{title}：命令的退出码为 {code}，应为 {expected}"
- en: "{title}: the output does not match {pattern}"
  zh: "{title}：输出与 {pattern} 不匹配"
- en: "Swap is off"
  zh: "swap 已关闭"
- en: "page 1244b4"
  zh: |-
    ## 检查内容
    `/proc/swaps` 中列有分区、文件或 zram 设备时失败。`kubelet_fail_swap_on` 为 false 时跳过。

    ## 为何重要
    kubelet 启动时会报“Running with swap on is not supported”并退出，而安装程序只显示等待控制平面超时。

    ## 如何修复
    运行 `swapoff -a`。对 zram 设备要先屏蔽其单元，否则 systemd 会立即重新启用它。重启后 swap 是否会恢复，见 `swap.persistent`。
- en: "the kernel has no swap support"
  zh: "内核不支持 swap"
- en: "no swap is on"
  zh: "未启用 swap"
- en: "{size} of swap is on ({devices})"
  zh: "已启用 {size} 的 swap（{devices}）"
- en: "systemctl mask --runtime dev-zram{number}.swap\n"
- en: "{variable} is false, so the kubelet accepts swap"
  zh: "{variable} 为 false，kubelet 允许启用 swap"
- en: "Swap stays off after a reboot"
  zh: "重启后 swap 仍保持关闭"
- en: "page 403121"
  zh: |-
    ## 检查内容
    对任何会在开机时启用 swap 的配置给出警告：`/etc/fstab` 中不带 `noauto` 的行、已启用的 swap 单元、systemd 按 GPT 类型自动发现的 swap 分区、zram 生成器或服务，以及 `rc.local` 中的 `swapon`。相应单元或 `swap.target` 已被屏蔽的不计入。

    ## 为何重要
    `swapoff -a` 只在下次重启前有效。集群能装好，但节点第一次重启后就再也无法就绪。

    ## 如何修复
    注释掉 `/etc/fstab` 中的 swap 行，并用 `systemctl mask` 屏蔽提示的单元。
- en: "nothing turns swap on at boot"
  zh: "没有配置会在开机时启用 swap"
- en: "/etc/fstab turns swap on at boot"
  zh: "/etc/fstab 会在开机时启用 swap"
- en: "the unit {name} turns swap on at boot"
  zh: "单元 {name} 会在开机时启用 swap"
- en: "the zram generator turns swap on at boot ({device})"
  zh: "zram 生成器会在开机时启用 swap（{device}）"
- en: "# Remove the swapon line from {path}"
  zh: "# 删除 {path} 中的 swapon 行"
- en: "{path} turns swap on at boot"
  zh: "{path} 会在开机时启用 swap"
- en: "The clock agrees with the other nodes"
  zh: "时钟与其他节点一致"
- en: "page 97faad"
  zh: |-
    ## 检查内容
    把每个节点的时钟与所有节点的中位数比较。扣除请求往返的耗时后，偏差超过 30 秒时失败，超过 1 秒时警告。居中的时钟有两个时，取更接近控制机的那个。所有节点整体与控制机相差超过 30 秒时警告。使用 `--adding` 时，中位数取自集群现有的节点。使用 sealos 时，与控制机相差 5 秒即失败。

    ## 为何重要
    在一个节点上签发的证书，到了时钟偏慢的节点上会报“is not yet valid”。偏差达到 1 秒，etcd 就会告警；ZooKeeper 会话和 Kerberos 票据也会过期。

    ## 如何修复
    让所有节点的 chrony 指向现场的同一台时间服务器，再用 `chronyc makestep` 立即校时。
- en: "# Name one time server of the site in chrony.conf on every node, then:\nsystemctl restart chronyd && chronyc waitsync 6 && chronyc makestep\n# Without a server, copy the time from a correct machine (date +%s there): date -s @SECONDS && hwclock --systohc"
  zh: "# 在所有节点的 chrony.conf 中指定现场的同一台时间服务器，然后执行：\nsystemctl restart chronyd && chronyc waitsync 6 && chronyc makestep\n# 没有时间服务器时，从时间正确的机器上取时间（在其上运行 date +%s）：date -s @SECONDS && hwclock --systohc"
- en: "{span} behind {reference}"
  zh: "比{reference}慢 {span}"
- en: "{span} ahead of {reference}"
  zh: "比{reference}快 {span}"
- en: "{count} min"
  zh: "{count} 分钟"
- en: "{count} s"
  zh: "{count} 秒"
- en: "{count} h"
  zh: "{count} 小时"
- en: "{count} days"
  zh: "{count} 天"
- en: "{count} years"
  zh: "{count} 年"
- en: "no clock was read"
  zh: "未读取到任何节点的时钟"
- en: "the clock is {difference}"
  zh: "时钟{difference}"
- en: "the fleet's median"
  zh: "各节点的中位数"
- en: "the clock is {difference}, and the installer stops at {limit} s"
  zh: "时钟{difference}，而偏差达到 {limit} 秒安装程序就会中止"
- en: "# The other nodes are probably the wrong ones; correct those.\n{remedy}"
  zh: "# 时间不准的很可能是其他节点，请校正那些节点。\n{remedy}"
- en: "{apart}, but agrees with the control machine"
  zh: "{apart}，但与控制机一致"
- en: "the fleet's clocks are {difference}"
  zh: "各节点的时钟整体{difference}"
- en: "# Find out which side is right; it may be the control machine that is wrong.\n{remedy}"
  zh: "# 先确认哪一方的时间正确，不准的也可能是控制机。\n{remedy}"
- en: "the answers took too long to compare the clocks closely"
  zh: "应答耗时过长，无法精确比较时钟"
- en: "agrees with the control machine"
  zh: "与控制机一致"
- en: "agrees with the fleet"
  zh: "与其他节点一致"
- en: "against the control machine: this node {own} s (± {error} s), the median of {nodes} {median} s"
  zh: "相对于控制机：本节点 {own} 秒（± {error} 秒），{nodes}的中位数 {median} 秒"
- en: "The clock follows a time source"
  zh: "时钟与时间源保持同步"
- en: "page 1f0107"
  zh: |-
    ## 检查内容
    没有时间同步服务在运行，或 chrony、ntpd、systemd-timesyncd 虽在运行却未与任何时间源同步时警告。可以由一个节点用本机时钟为其他节点授时；若多个节点都这样做，彼此并不同步。

    ## 为何重要
    系统默认使用公网时间服务器，离线环境无法访问。即使现在时钟一致，每周也会漂移数秒。

    ## 如何修复
    在 `chrony.conf` 中指定现场的时间服务器。若没有，用 `local stratum 10` 和 `allow` 把一个节点设为时间服务器。
- en: "it follows a server"
  zh: "正在与某台时间服务器同步"
- en: "it follows {server}"
  zh: "时间源为 {server}"
- en: "{daemon} is synchronised"
  zh: "{daemon} 已同步"
- en: "{daemon} serves this node's own clock"
  zh: "{daemon} 以本节点的时钟对外授时"
- en: "{daemon} follows only the node's own clock, as it does on other nodes"
  zh: "{daemon} 只以本机时钟为时间源，而其他节点也有这种情况"
- en: "{daemon} runs, but follows no time source, so the clock will drift"
  zh: "{daemon} 正在运行，但未与任何时间源同步，时钟会逐渐漂移"
- en: "no time daemon is running, so the clock will drift"
  zh: "没有时间同步服务在运行，时钟会逐渐漂移"
- en: "# Give the time daemon a server that the node can reach, and restart it.\n# For chrony, in /etc/chrony.conf or /etc/chrony/chrony.conf: server ADDRESS iburst\n# With no server on the site, give one node the lines \"local stratum 10\" and \"allow\", and name it on the others."
  zh: "# 为时间同步服务配置一台节点能访问的服务器，然后重启该服务。\n# chrony 的写法（/etc/chrony.conf 或 /etc/chrony/chrony.conf）：server ADDRESS iburst\n# 现场没有时间服务器时，在一个节点上加入“local stratum 10”和“allow”两行，再让其他节点指向它。"
- en: "it is the same machine as {name}"
  zh: "与 {name} 是同一台机器"
- en: "## What it checks"
  zh: "## 检查内容"
- en: "The profile's command:"
  zh: "profile 中的命令："
- en: "## How to fix"
  zh: "## 如何修复"
- en: "# Add {argument} to the kernel's command line, and reboot."
  zh: "# 在内核命令行中加入 {argument}，然后重启。"
- en: "# Add {argument} to the kernel's command line, and reboot. With GRUB:\n{command}"
  zh: "# 在内核命令行中加入 {argument}，然后重启。使用 GRUB 时：\n{command}"
- en: "{command}\n# If a unit or a script mounts it, take {option} out there too."
  zh: "{command}\n# 如果它由单元或脚本挂载，也要在那里去掉 {option}。"
- en: "{edit}\n# After the edit, run: systemctl daemon-reload && systemctl restart {service}"
  zh: "{edit}\n# 修改后执行：systemctl daemon-reload && systemctl restart {service}"
- en: "systemctl enable --now {}"
- en: "zypper {action} -y {suse}"
