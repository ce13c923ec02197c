# yum, dnf and apt.
symptoms:
  - title: A package repository cannot be reached
    why: >-
      A public repository is still enabled, the mirror's name does not resolve, its path is wrong, or the ISO is not
      mounted.
    checks: [repo.reachable, repo.config]
    match: |
      Cannot find a valid baseurl for repo
      One of the configured repositories failed
      Failed to {download metadata|synchronize cache} for repo
      Cannot {retrieve repository metadata|retrieve metalink for repository|prepare internal mirrorlist}
      Cannot download repomd.xml
      Failed to update apt cache
      {does not have|no longer has|no longer have} a Release file
      下载元数据失败
      {Hash Sum mismatch|Metadata file does not match checksum}
    transient: |
      Errors during downloading metadata for repository
      Could not retrieve mirrorlist
      No more mirrors to try
      repomd.xml: [Errno #]
      [Errno 14] {curl|PYCURL ERROR|HTTP Error|HTTPS Error}
      Curl error (#):
      Error downloading packages
      {Failed to fetch|无法下载} {http|ftp:|file:|cdrom:}
      Some index files failed to download
      同步缓存失败
      {没有|不再含有} Release 文件
      暂时不能解析域名
    cleared_by: [packages-installed]
    unless: |
      {GPG|RPM-GPG-KEY|NO_PUBKEY|is not signed|not valid yet}
      {signature could not be verified|repomd.xml.asc|BADSIG|Problem executing scripts}

  - title: The repository configuration is empty or malformed
    why: No repository is enabled, or the package manager refuses one of its files.
    checks: [repo.config]
    match: |
      There are no enabled repo
      没有{已启用的源|被启用的仓库|启用的软件源|已启用的仓库}
      File contains {no section headers|parsing errors}
      Parsing file * .repo failed
      failed loading * .repo, skipping
      Malformed {entry|line} # in {list file|source list|sources file}
      The list of sources could not be read
      无法读取源列表
      {Conflicting values set for option|is not known on line # in source list}

  - title: A package is in no repository
    why: The mirror is incomplete or made for another release, or the repository that has the package is not enabled.
    checks: [repo.packages, repo.config]
    match: |
      No package matching * {found available|is available}
      {Unable to find a match|Unable to locate package|has no installation candidate}
      Failed to install some of the specified packages
      E: Version * was not found
      错误:没有任何匹配
      no available installation candidate for
    transient: |
      No package * available.
      No match for argument
      {没有可用软件包|未找到匹配的参数|无法定位软件包|没有可安装候选}
    cleared_by: [packages-installed]
    unless: "{marked for removal|remove|erase}"

  - title: Package dependencies cannot be resolved
    why: podman, buildah or runc clash with containerd.io, or the mirror is incomplete or made for another release.
    checks: [repo.packages, docker.daemon]
    match: |
      Depsolve Error
      nothing provides
      {Error|错误}: {Package|软件包}: * {Requires|需要}:
      You could try using --skip-broken
      您可以尝试添加 --skip-broken
      but none of the providers can be installed
      {problem with installed package|cannot install the best candidate for the job}
      conflicts with {runc|containerd|podman|docker|file from package}
      {Protected multilib versions|保护多库版本}
      error: Failed dependencies
      {have unmet dependencies|you have held broken packages|dependency problems prevent configuration}
      {没有东西可提供|有未满足的依赖关系|依赖检测失败}

  - title: Packages cannot be installed
    level: general
    why: A repository cannot be reached, lacks a package or its key, or another package process holds the lock.
    checks: [repo.reachable, repo.packages, repo.gpg, repo.lock]
    match: |
      FAILED - RETRYING: * {packages are installed|Install packages|Update package management cache|安装基础软件包}
      Failure talking to yum
      {apt-get|dpkg} * failed: E:
      {failed to update package lists|failed to install packages}
      {RPM failed:|Sub-process /usr/bin/dpkg returned an error}
    task: |
      {Install packages|Manage packages}
      {packages are installed|Update package management cache|Install required packages}
      {安装基础软件包|安装基础软件|更新缓存}

  - title: A package's or repository's signature cannot be verified
    why: The key is not imported, its address lies outside the site, or the metadata changed after it was signed.
    checks: [repo.gpg]
    match: |
      Failed to {download key|fetch key at|validate GPG signature}
      {GPG key retrieval failed|GPG check FAILED|Couldn't open file * RPM-GPG-KEY}
      Curl error * RPM-GPG-KEY
      repomd.xml {signature could not be verified|GPG signature verification error}
      are already installed but they are not correct for this package
      The repository * is not signed
      {获取 GPG 密钥失败|GPG 检查失败|由于没有公钥}
      {repomd.xml GPG signature|Bad GPG signature|The following signatures were invalid|BADSIG}
      repomd.xml.asc: [Errno
    # yum says that a key is not installed just before it imports that key.
    transient: |
      .rpm is not {installed|signed}
      {NO_PUBKEY|EXPKEYSIG}
      的公钥{尚未|没有}安装
    cleared_by: [packages-installed]

  - title: The package database is locked or broken
    why: Another package process is running, often automatic updates; or one was killed and left the database damaged.
    checks: [repo.lock]
    match: |
      {Unable to acquire the dpkg frontend lock|Failed to lock apt for exclusive operation|dpkg was interrupted}
      {rpmdb open failed|DB_RUNRECOVERY|cannot open Packages database}
    transient: |
      Could not get lock
      Another app is currently holding the yum lock
      {yum lockfile is held by another process|Existing lock /var/run/yum.pid}
      {无法获得锁|/var/run/yum.pid 已被锁定}
    cleared_by: [packages-installed]
    unless: are you root

  - title: A required program is missing on a node
    why: Its package is not installed, or the program is outside the PATH.
    checks: [repo.packages, os.supported]
    match: |
      [ERROR FileExisting-
      {conntrack|socat|ebtables|ipset|ipvsadm|chrony} is required
      {conntrack|socat|ipset|ipvsadm|iptables|ethtool|unzip|rsync}: {command not found|未找到命令}
      exec: {conntrack|socat|iptables|ipset|ebtables}: executable file not found
      unable to do port forwarding: socat not found
      Failed to find required executable
      {tar|openssl|curl}: {command not found|未找到命令}
    fatal: |
      executable file not found in $PATH
    unless: |
      {runc|apparmor_parser|container process|container init}

  - title: kubeadm misses a program
    level: warning
    why: Its package is not installed, or the program is outside the PATH.
    checks: [repo.packages]
    transient: not found in system path
    cleared_by: [installed]
    unless: "[ERROR FileExisting"

  - title: One of apt's hooks fails
    why: A file in apt.conf.d runs a program that is gone or broken.
    checks: [repo.config]
    match: |
      Problem executing scripts {APT::|DPkg::}
      {Failure running script|Sub-process} /usr/{s|}bin/{apt-listchanges|dpkg-preconfigure|needrestart}
