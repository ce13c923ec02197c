# Ports, the load balancer, names, routes and proxies.
symptoms:
  - title: A port that the cluster needs is taken
    why: HAProxy on a control-plane node, another service, or a part of an earlier install is listening there.
    checks: [port.free, install.leftovers]
    match: |
      Port # is in use
      bind: address already in use
      port is already allocated
      {BindException:|bind() to * failed (98:} {Address already in use|地址已在使用}
      端口 # {已被占用|被占用}
      {Port # is occupied|port # is already in use}

  - title: HAProxy cannot bind its address
    why: SELinux denies the port, the virtual IP is not local and nonlocal bind is off, or the port is taken.
    checks: [lb.config, lb.vip, port.free, os.selinux]
    match: cannot bind socket

  - title: HAProxy does not start
    level: general
    why: Its configuration is invalid, or it cannot bind its address.
    checks: [lb.config]
    match: |
      {Fatal errors found in configuration|Error(s) found in configuration file}
      Failed to start HAProxy
      Job for haproxy.service failed

  - title: The virtual IP cannot be claimed
    why: It is in use, it is off the nodes' subnet, or keepalived is given an interface that does not exist.
    checks: [lb.vip, lb.endpoint]
    match: |
      kube_vip.address {should be a un-used ip address|must be an IP address that is not currently assigned}
      Keepalived * {Cant find interface|Non-existent interface specified|doesn't exist}

  - title: The load balancer does not start
    level: general
    why: Its port is taken, its configuration is invalid, or its image is missing.
    checks: [lb.config, port.free, lb.vip, registry.images]
    match: |
      FAILED - RETRYING: * 等待{keepalived|kube-lb|l4lb}
      cmd: systemctl {is-active|status} {haproxy|keepalived|kube-lb|l4lb}
      FAILED - RETRYING: * 等待 {haproxy|nginx|envoy|openresty}
    task: |
      等待 {haproxy|nginx|envoy|openresty|keepalived|kube-lb|l4lb}

  - title: The load balancer accepts connections and closes them
    why: >-
      It has no working backend: the API servers are down, or it forwards to a wrong address or port. After a
      reinstall, old manifests and certificates can keep the API servers from starting.
    checks: [lb.reachable, lb.config, lb.backends, install.leftovers]
    transient: |
      :{6443|8443|16443|9443}{/|?} * : EOF
      :{6443|8443|16443|9443}{/|?} * read: connection reset by peer
      :{6443|8443|16443|9443}{/|?} * : unexpected EOF
      Unable to connect to the server: EOF
      has no server available!
    cleared_by: [installed, registered, backend-up]

  - title: The load balancer is in HTTP mode
    why: The API endpoint must pass TCP through; with `mode http` it answers a TLS handshake in plain text.
    checks: [lb.config, lb.reachable]
    match: |
      {:6443|:8443|:16443|:8553|Unable to connect to the server} * server gave HTTP response to HTTPS client
      {:6443|:8443|:16443|Unable to connect to the server} * first record does not look like a TLS handshake

  - title: The API endpoint is not in the API server's certificate
    why: The balancer's address changed after the certificates were made, or they are those of an earlier install.
    checks: [lb.endpoint, install.leftovers]
    match: "{:6443|:8443|Unable to connect to the server} * x509: certificate is valid for"

  - title: Nothing answers at the API endpoint
    level: vague
    why: The API server has not started, the balancer is down, or nobody holds the virtual IP.
    checks: [lb.reachable, lb.config, lb.vip, port.reachable]
    transient: |
      :{6443|8443|16443|8553}: {connect|getsockopt}: connection refused
      The connection to the server * :{6443|8443|16443} was refused
      couldn't validate the identity of the API Server
      Failed to connect to * port 6443
      FAILED - RETRYING: * {wait for the apiserver|Wait for kube-apiserver|等待kube-apiserver|等待 apiserver|等待master服务}
      cmd: systemctl {is-active|status} kube-apiserver
      status: -1, url: https: * :{6443|8443}/healthz
    cleared_by: [installed, registered]
    task: |
      {wait for the apiserver|等待kube-apiserver|等待master服务}

  - title: A node cannot join the server
    level: vague
    why: The server's port (6443, or 9345 for RKE2) is closed to it, the address is wrong, or a proxy is in between.
    checks: [port.reachable, lb.reachable, net.proxy, time.skew]
    transient: |
      failed to get CA certs
      Failed to request cluster-info, will try again
      FAILED - RETRYING: * Joining control plane node to the cluster
    cleared_by: [installed, registered, agent-up]
    task: |
      {Join to cluster|Joining control plane node}
    fatal: |
      {failed to validate token|Failed to validate connection to cluster|failed to request the cluster-info}

  - title: A firewall rejects a connection, or nobody has the address
    why: The far node's firewall rejects the port, nobody holds the virtual IP, or the address is wrong.
    checks: [port.reachable, net.firewall, lb.vip]
    transient: |
      {connect:|getsockopt:|[Errno 113]} {no route to host|没有到主机的路由}
      NoRouteToHostException
      Failed {connect|to connect} to * {No route to host|没有到主机的路由}
    cleared_by: [installed]
    unless: "{:22:|port 22|/v2/|mount.nfs}"

  - title: Packets between nodes are dropped
    why: A firewall or a security group drops the port, or the address is on a network that this node cannot reach.
    checks: [port.reachable, net.firewall, lb.reachable]
    match: |
      [network] Host [*] is not able to connect to the following ports
    transient: |
      :{6443|8443|16443|8553|2379|2380|4001|4002|10250|9345|179}: {i/o timeout|connect: connection timed out}
      :{6443|8443|16443|9345}/ * request canceled while waiting for connection
    cleared_by: [installed]

  - title: The pod network does not come up
    level: vague
    why: >-
      Its ports are closed between nodes (BGP, VXLAN), its range overlaps another, or its images are missing.
    checks: [port.reachable, net.firewall, net.cidr, registry.images]
    transient: |
      BGP not established with
      {calico-node|kube-flannel} * CrashLoopBackOff
      {10.96.0.1|10.233.0.1|10.68.0.1|10.43.0.1}:443: {i/o timeout|connect: connection refused}
      FAILED - RETRYING: * {calico|flannel|cilium|kube-ovn}
      {failed to set up sandbox container|failed to setup network for sandbox}
      open /run/flannel/subnet.env: no such file
    cleared_by: [installed, network-ready]
    task: |
      {等待calico|等待flannel|等待cilium|Wait for calico|Wait for flannel|Wait for pods to be present}

  - title: The network plugin is not ready
    level: warning
    why: Every new node says so until the plugin starts. If it lasts, the plugin's images or ports are the suspects.
    checks: [registry.images, port.reachable]
    transient: cni {config uninitialized|plugin not initialized}
    cleared_by: [installed, network-ready]

  - title: firewalld is active
    level: warning
    why: It rejects the cluster's ports unless they have been opened.
    checks: [port.reachable, net.firewall]
    transient: "[WARNING Firewalld]"
    cleared_by: [installed]

  - title: A name does not resolve
    why: The registry's or endpoint's name is in neither the hosts file nor DNS, or a public name is still in use.
    checks: [net.dns, host.resolves, registry.reachable, lb.reachable]
    match: |
      Check domain failed want
    transient: |
      dial tcp: lookup
      curl: (6) Could not resolve host
      UnknownHostException
    cleared_by: [installed]
    unless: |
      {could not fetch a Kubernetes version|dl.k8s.io/release/stable}
      {/v2/|urlopen error}

  - title: A node's own name does not resolve
    level: warning
    why: The name is in neither /etc/hosts nor DNS.
    checks: [host.resolves]
    transient: "[WARNING Hostname]"
    cleared_by: [installed]

  - title: A node has no usable name server
    why: resolv.conf lists none or only a local stub, and no upstream server is configured.
    checks: [net.dns]
    match: |
      plugin/forward: no nameservers found
      plugin/loop: {Loop|Forwarding loop|Seen}
      nameserver should not {be |}empty in /etc/resolv.conf
      assertion: configured_nameservers
      open {/etc|/run/systemd/resolve}/resolv.conf: no such file
      {Too many search domains|Too many nameservers}

  - title: A node has no default route
    why: Kubernetes picks the node's address by the default route. A dummy one is enough.
    checks: [net.route]
    match: |
      no default routes found
      unable to select an IP from default routes
      Unable to find default route
      ansible_default_ipv4 * has no attribute {address|interface}
      ansible_default_ipv4 is undefined
      Unable to auto-detect an IPv4 address
      {10.96.0.1|10.233.0.1|10.68.0.1|10.43.0.1}:443: connect: network is unreachable
      {has no attribute ansible_default_ipv4|failed to get default interface|unable to find default interface}

  - title: The inventory's address is not on the node
    why: It is a NAT address or a typing error, or Ansible's fact cache is stale.
    checks: [net.address]
    match: |
      ip in ansible_all_ipv4_addresses
      IPv4: * and IPv6: * do not contain
      bind: cannot assign requested address
      not found in the host's network interfaces
      apiserver-advertise-address, must be ipv4 or ipv6 address
      assertion: * all_ipv4_addresses
      {could not find interface|error looking up interface|failed to find interface|unable to find interface}
      {failed to validate nodeIP|failed to detect a private network interface|cannot use * as the bind address}
      {resolved urls do not match|--initial-cluster has * but missing from|expected IP in URL for binding}

  - title: Address ranges overlap or are too small
    why: The pod or service range collides with the other one, with a route or with the nodes' own network.
    checks: [net.cidr]
    match: |
      cannot be the same network segment as
      {is not a valid network range|Not enough IPs are available for the desired node count}
      Do not schedule more pods on a node than inet addresses are available
      maximum number of pods per node exceeds the number of available
      could not find an available, non-overlapping IPv4 address pool
      {CIDRNotAvailable|there are no remaining CIDRs left to allocate}
      assertion: * {kube_service_addresses|kube_pods_subnet|kube_network_node_prefix}
      non-overlapping IPv6 address pool
      {all predefined address pools have been fully subnetted|Pool overlaps with other}
      {podSubnet|serviceSubnet}: Invalid value
      {invalid cluster-cidr|invalid service-cidr|subnet * doesn't contain * PodCIDR}
      {list bridge addresses failed|networks have overlapping IPv4}

  - title: A proxy captures the cluster's traffic
    why: no_proxy does not exempt the nodes, the endpoint, and the pod and service ranges.
    checks: [net.proxy]
    transient: |
      [WARNING HTTPProxy
      proxyconnect tcp:
      {Received HTTP code # from proxy|Tunnel connection failed:|CONNECT tunnel failed}
      Unable to connect to the server: {Forbidden|Service Unavailable|Proxy Authentication Required}
    cleared_by: [installed]

  - title: A TLS handshake stalls
    level: vague
    why: Full-size packets are lost on the way, a proxy is in between, or the API server is short of memory.
    checks: [net.mtu, net.proxy, lb.reachable, node.resources]
    transient: "net/http: TLS handshake timeout"
    cleared_by: [installed, registered]
    unless: /v2/

  - title: The API server refuses HAProxy's health check
    why: The check asks without TLS, or for a path that needs a login, so every backend counts as down.
    checks: [lb.config, lb.reachable]
    transient: |
      Layer7 wrong status, code: {400|401|403|404}
      {Layer7|Layer6} invalid response
    cleared_by: [backend-up]

  - title: iptables does not work on a node
    why: Its back end does not suit the kernel, or the kernel lacks a netfilter module.
    checks: [net.iptables, kernel.modules]
    match: |
      {Failed to initialize nft|Could not fetch rule set generation id|is incompatible, use nft tool}
      {RULE_APPEND|RULE_INSERT|CHAIN_ADD|TABLE_ADD} failed
    fatal: |
      {iptables failed|failed to create NAT chain|iptables not found|No chain/target/match by that name}
      {Couldn't load match|Couldn't load target|missing kernel module?}

  - title: A node does not answer a ping at its cluster address
    level: general
    why: ip or access_ip is wrong, or a firewall drops ICMP.
    checks: [net.address, net.firewall]
    task: "{Stop if access_ip is not pingable|Stop if ip var does not match}"
