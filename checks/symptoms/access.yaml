# The inventory, the control machine, SSH and sudo.
symptoms:
  - title: sudo wants a password
    why: The user has no NOPASSWD rule, and the become password is missing or wrong.
    checks: [sudo.noprompt]
    match: |
      sudo: {a password is required|需要密码|no password was provided|未提供密码}
      {Missing|Incorrect} {sudo|su|become} password
      no tty present and no askpass program specified
      a terminal is required to read the password
      sudo: # incorrect password attempt
      sudo: # 次错误密码尝试
      su: {Authentication failure|鉴定故障|认证失败}
      没有终端存在,且未指定 askpass
      读取密码需要一个终端

  - title: The user may not use sudo
    why: sudoers does not list the user or allows only some commands, or sudo is missing or damaged.
    checks: [sudo.noprompt]
    match: |
      is not in the sudoers file
      is not allowed to run sudo on
      Sorry, user * {is not allowed to execute|may not run sudo}
      {不在|不是|未出现在} sudoers 文件
      对不起,用户 * 无权以
      sudo: {command not found|not found|未找到命令}
      sudo must be owned by uid 0
      sudo: {no valid sudoers sources found|effective uid is not 0}
      sudo: {Permission denied|PAM account management error|unable to open /etc/sudoers|account validation failure}
      user is not root and passwordless access elevation

  - title: The installer does not run as root
    why: Privilege escalation is off (ansible_become or -b), or the user cannot use sudo.
    checks: [sudo.noprompt]
    match: |
      [ERROR IsPrivilegedUser]
      You need to be root to perform this command
      This command has to be run {under the root user|with superuser privileges}
      {lock|lock-frontend|directory} * are you root?
      需要 root 权限执行此命令
      运行此命令需要管理员特权
      {You need to be root to perform this install|must be run as root|must run as root|requires root privilege}

  - title: sudo wants a terminal
    why: sudoers has requiretty, and Ansible's pipelining gives it no terminal.
    checks: [sudo.tty]
    match: |
      you must have a tty to run sudo
      您必须拥有一个终端来执行 sudo

  - title: sudo does not answer
    why: >-
      sudo stalls while it resolves the node's own name, which is not in /etc/hosts, or it waits at a password prompt
      that the installer does not expect.
    checks: [sudo.noprompt, sudo.latency, host.resolves, net.dns]
    match: |
      waiting for privilege escalation {prompt|password prompt}
      waiting for become success or become password prompt

  - title: sudo cannot resolve the node's own name
    level: warning
    why: The name is not in /etc/hosts, so each sudo waits for the name server.
    checks: [host.resolves, sudo.latency]
    transient: "sudo: {unable to resolve host|无法解析主机}"
    cleared_by: [installed]

  - title: SSH refuses the login
    why: The user, key or password is wrong, or sshd allows no password or no root login.
    checks: [ssh.connect]
    match: |
      ssh: unable to authenticate
      Permission denied ({publickey|password|gssapi|keyboard-interactive}
      Permission denied, please try again
      Invalid/incorrect {password|username/password}
      Too many authentication failures
      UNPROTECTED PRIVATE KEY FILE
      Failed to {read keyfile|validate ssh connection parameters}
      ssh: {no key found|this private key is passphrase protected}
      Failed to authenticate: Authentication failed
      Your {password|account} has expired
      Password change required but no TTY available
      This account is currently not available
      Load key * {invalid format|error in libcrypto|bad permissions}
      {invalid key format|no usable authentication method|no such identity:|The given SSH key could not be parsed}
      ssh: {unsupported key type|cannot decode encrypted private keys}

  - title: A node's host key is unknown or has changed
    why: The node is new or was reinstalled, and known_hosts does not hold its present key.
    checks: [ssh.connect]
    match: |
      Host key verification failed
      REMOTE HOST IDENTIFICATION HAS CHANGED
      Using a SSH password instead of a key is not possible
      knownhosts: key {mismatch|is unknown}

  - title: SSH does not reach a node
    why: The address or port is wrong, the node or its sshd is down, or a firewall is in the way.
    checks: [ssh.connect]
    match: |
      ssh: connect to host * port #:
      ssh: Could not resolve hostname
      {ssh|kex}_exchange_identification:
      Connection timed out during banner exchange
      dial tcp * :22: {i/o timeout|connect:|getsockopt:}
      ssh: handshake failed: {EOF|read tcp}
      Unable to connect to port 22 on
      no matching {key exchange method|host key type|cipher} found

  - title: A node is unreachable for the installer
    level: general
    why: The login fails, the connection breaks, or the user's home folder or login scripts get in the way.
    checks: [ssh.connect, disk.space]
    match: |
      Failed to connect to the host via ssh
      Data could not be sent to {the |}remote host
      Failed to create temporary directory
      Authentication or permission failure
      could not establish connection to
      {not connected: client connect|failed to connect ssh|ssh: handshake failed}
      ssh: unexpected packet in response to channel open
    unless: |
      Permission denied (
      {ssh: connect to|Could not resolve|Host key verification|exchange_identification|No space left|dial tcp}
      {unable to authenticate|REMOTE HOST IDENTIFICATION|banner exchange}
      {sftp|Failed to read keyfile|no usable authentication|Load key|handshake failed: EOF|failed: read tcp}
    fatal: |
      failed: [*] failed to connect to

  - title: RKE cannot tunnel to Docker
    why: sshd forbids forwarding, Docker is not running, or the user cannot open its socket.
    checks: [ssh.connect, docker.daemon]
    match: |
      Failed to set up SSH tunneling
      Unable to access the {Docker socket|service on /var/run/docker.sock}

  - title: The control machine lacks a tool
    why: The installer needs its own version of Ansible, with netaddr and Jinja, and sshpass for password logins.
    checks: [control.tools]
    profile: kubespray
    match: |
      you must install the sshpass program
      {ansible|ansible-playbook|sshpass}: {command not found|未找到命令}
      Ansible must be {between|#.|v#.}
      assertion: ansible_version.
      {requires python's netaddr|requires python-netaddr|Python netaddr is not present|No module named netaddr}
      Failed to import the required Python library (netaddr)
      Your Jinja version is too old
      {couldn't resolve module/action|no action detected in task|Invalid callback for stdout specified}
      {No filter named|Could not load} {ipaddr|ansible.utils|json_query}
      {You need to install jmespath|No module named jinja2|No module named ansible|No module named ruamel}
      is not a valid attribute for a {Play|Task}
      {Conditional is marked as unsafe|Conditionals must have a boolean result|ansible.builtin.include has been removed}
    unless: |
      module_utils.six.moves

  - title: Ansible cannot read the inventory
    why: A line is malformed, or the file has a byte order mark, a full-width space or a foreign encoding.
    checks: [inventory.syntax]
    match: |
      Failed to parse * with {ini|yaml|auto} plugin
      Failed to parse inventory with
      Unable to parse * as an inventory source
      Expected key=value host variable assignment
      Invalid section entry:
      Section [*] {not valid for undefined group|includes undefined group}
      {We were unable to read either as JSON nor YAML|Syntax Error while loading YAML}

  - title: The inventory's groups are wrong
    why: etcd needs an odd number of hosts, and the control-plane and etcd groups must exist and not be empty.
    checks: [inventory.roles]
    match: |
      is not divisibleby 2
      Group {etcd|kube_control_plane|kube-master} cannot be empty
      assertion: groups.get(
      has no attribute {kube_control_plane|kube_master|kube_node|k8s_cluster}
      The number of etcd is even
      The number of etcd nodes must be odd
      inventory group * must not be empty
      The number of {master|master/control-plane|etcd} cannot be 0
      Cluster must have at least one etcd plane host
      has no attribute {etcd|calico_rr}
      inventory groups * must not be empty
      couldn't find local name * in the initial cluster configuration

  - title: A node has no usable Python
    why: Python is missing, is not where ansible_python_interpreter says, or is too old for this Ansible.
    checks: [os.python]
    match: |
      bin/python{|2|3}: {not found|No such file or directory|没有那个文件或目录|command not found}
      you probably need to set the interpreter
      The module interpreter * was not found
      No python interpreters found for host
      future feature annotations is not defined
      {ansible-core|Ansible} requires {a minimum of Python|Python #.# or newer on the target}
      python bindings (libselinux-python) aren't installed
      The Python 2 {bindings for rpm are|yum module is} needed for this module
      Could not import the {dnf|libdnf5} python module
      {/usr/bin/env: python|python: command not found|python3: command not found}
      No module named {apt_pkg|distutils|selinux|dnf|ansible.module_utils.six.moves}
      {python3-apt must be installed|Could not import python modules: apt}
      Failed to import the required Python library ({libselinux|selinux}

  - title: One of the installer's assertions is false
    level: general
    why: The inventory has a value that this release does not take, or a node is not as it expects.
    checks: [inventory.roles, os.supported]
    profile: kubespray
    match: "evaluated_to: false"

  - title: The installer misses a variable
    level: general
    why: A group or a variable is missing from the inventory, or the inventory is that of another release.
    checks: [inventory.roles, inventory.syntax]
    fatal: |
      {AnsibleUndefinedVariable|The task includes an option with an undefined variable|is undefined}
      {object has no attribute|list object has no element|No first item, sequence was empty}
