banners:
  20.10.5: Docker version 20.10.5+dfsg1, build 363e9a8
  20.10.24: Docker version 20.10.24+dfsg1, build 5d6db84
  26.1.5: Docker version 26.1.5+dfsg1, build 411e817
  28.5.2: Docker version 28.5.2+dfsg4, build 3ef3c07c883be49a2e8097bcf6d2952fce1d70eb
  29.7.2: Docker version 29.7.2, build library-import
cases:
- files:
    /etc/docker/daemon.json: '{"graph": "/var/lib/g"}'
  refused:
    'the following directives don''t match any configuration option: graph': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"oom-score-adjust": -500}'
  refused:
    'the following directives don''t match any configuration option: oom-score-adjust': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"api-cors-header": "*"}'
  refused:
    'DEPRECATED: The "api-cors-header" config parameter and the dockerd "--api-cors-header" option have been rem...': [28.5.2]
    'the following directives don''t match any configuration option: api-cors-header': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"cluster-store": "etcd://10.77.0.1:1"}'
  refused:
    'the following directives don''t match any configuration option: cluster-store': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"allow-nondistributable-artifacts": ["r:5000"]}'
- files:
    /etc/docker/daemon.json: '{"bip6": "fd00::1/64"}'
  refused:
    'the following directives don''t match any configuration option: bip6': [20.10.5, 20.10.24, 26.1.5]
- files:
    /etc/docker/daemon.json: '{"allow-direct-routing": true}'
  refused:
    'the following directives don''t match any configuration option: allow-direct-routing': [20.10.5, 20.10.24, 26.1.5]
- files:
    /etc/docker/daemon.json: '{"bridge-accept-fwmark": "1"}'
  refused:
    'the following directives don''t match any configuration option: bridge-accept-fwmark': [20.10.5, 20.10.24, 26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"firewall-backend": "iptables"}'
  refused:
    'the following directives don''t match any configuration option: firewall-backend': [20.10.5, 20.10.24, 26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"nri-opts": {"enable": false}}'
  refused:
    'the following directives don''t match any configuration option: enable': [20.10.5, 20.10.24, 26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"default-stop-timeout": 5}'
  refused:
    'the following directives don''t match any configuration option: default-stop-timeout': [20.10.5, 20.10.24, 26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"min-api-version": "1.24"}'
  refused:
    'the following directives don''t match any configuration option: min-api-version': [20.10.5, 20.10.24, 26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"deprecated-key-path": "/etc/k"}'
- files:
    /etc/docker/daemon.json: '{"host-gateway-ips": ["10.0.0.1"]}'
  refused:
    'the following directives don''t match any configuration option: host-gateway-ips': [20.10.5, 20.10.24, 26.1.5]
- files:
    /etc/docker/daemon.json: '{"ip-forward-no-drop": true}'
  refused:
    'the following directives don''t match any configuration option: ip-forward-no-drop': [20.10.5, 20.10.24, 26.1.5]
- files:
    /etc/docker/daemon.json: '{"cdi-spec-dirs": ["/etc/cdi"]}'
  refused:
    'the following directives don''t match any configuration option: cdi-spec-dirs': [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{"log-format": "json"}'
  refused:
    'the following directives don''t match any configuration option: log-format': [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{"default-network-opts": {"bridge": {"a": "b"}}}'
  refused:
    'the following directives are specified both as a flag and in the configuration file: bridge: (from flag: no...': [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{"http-proxy": "http://10.77.0.1:1"}'
  refused:
    'the following directives don''t match any configuration option: http-proxy': [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{"proxies": {"http-proxy": "http://10.77.0.1:1"}}'
  refused:
    'the following directives don''t match any configuration option: http-proxy': [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{"disable-legacy-registry": true}'
  refused:
    'the following directives don''t match any configuration option: disable-legacy-registry': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"restart": true}'
- files:
    /etc/docker/daemon.json: '{"default-shm-size": "64M"}'
- files:
    /etc/docker/daemon.json: '{"max-concurrent-downloads": -1}'
  refused:
    'invalid max concurrent downloads: -1': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"labels": ["a"]}'
  refused:
    'bad attribute format: a': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"dns-search": ["a b"]}'
  refused:
    a b is not a valid domain: [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"hosts": ["unix:///var/run/docker.sock", "10.0.0.1:x"]}'
  refused:
    'failed to load listeners: error parsing -H 10.0.0.1:x: parse "tcp://10.0.0.1:x": invalid port ":x" after host': [20.10.5, 20.10.24]
    'invalid bind address (10.0.0.1:x): parse "tcp://10.0.0.1:x": invalid port ":x" after host': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"bip": ""}'
- files:
    /etc/docker/daemon.json: '{"default-address-pools": [{"base": "10.9.0.0/16", "size": "24"}]}'
  refused:
    'json: cannot unmarshal string into Go struct field Config.default-address-pools of type int': [20.10.5, 20.10.24]
    'json: cannot unmarshal string into Go struct field Config.CommonConfig.NetworkConfig.default-address-pools....': [26.1.5]
    'invalid JSON: json: cannot unmarshal string into Go struct field .0.size of type int': [28.5.2]
    'invalid JSON: json: cannot unmarshal string into Go struct field Config.CommonConfig.NetworkConfig.default-...': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"log-level": "warning"}'
  refused:
    'invalid logging level: warning': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"features": {"buildkit": "true"}}'
  refused:
    'json: cannot unmarshal string into Go struct field Config.features of type bool': [20.10.5, 20.10.24]
    'json: cannot unmarshal string into Go struct field Config.CommonConfig.features of type bool': [26.1.5]
    'invalid JSON: json: cannot unmarshal string into Go struct field Config.features.buildkit of type bool': [28.5.2]
    'invalid JSON: json: cannot unmarshal string into Go struct field Config.CommonConfig.features of type bool': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"default-ulimits": {"nofile": {"Name": "nofile", "Hard": 64000, "Soft": 64000}}}'
- files:
    /etc/docker/daemon.json: '{"Debug": true}'
  refused:
    'the following directives don''t match any configuration option: Debug': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{}'
- files:
    /etc/docker/daemon.json: '{"oom-score-adjust": 0}'
  refused:
    'the following directives don''t match any configuration option: oom-score-adjust': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"api-cors-header": ""}'
  refused:
    'the following directives don''t match any configuration option: api-cors-header': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"graph": ""}'
  refused:
    'the following directives don''t match any configuration option: graph': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"cluster-store": ""}'
  refused:
    'the following directives don''t match any configuration option: cluster-store': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"graph": "/var/lib/a", "data-root": "/var/lib/b"}'
  refused:
    cannot specify both "graph" and "data-root" config file options: [20.10.5, 20.10.24]
    'the following directives don''t match any configuration option: graph': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"registry-mirrors": ["https://h/path"]}'
  refused:
    'failed to start daemon: invalid mirror: path, query, or fragment at end of the URI "https://h/path"': [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{"registry-mirrors": ["https://h/?a=b"]}'
  refused:
    'failed to start daemon: invalid mirror: path, query, or fragment at end of the URI "https://h/?a=b"': [20.10.5, 20.10.24]
    'failed to start daemon: invalid mirror: query or fragment at end of the URI "https://h/?a=b"': [26.1.5]
    'invalid mirror: query or fragment at end of the URI "https://h/?a=b"': [28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"registry-mirrors": ["https://u:p@h/"]}'
  refused:
    'failed to start daemon: invalid mirror: username/password not allowed in URI "https://u:xxxxx@h/"': [20.10.5, 20.10.24, 26.1.5]
    'invalid mirror: username/password not allowed in URI "https://u:xxxxx@h/"': [28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"registry-mirrors": ["h"]}'
  refused:
    'failed to start daemon: invalid mirror: unsupported scheme "" in "h"': [20.10.5, 20.10.24, 26.1.5]
    'invalid mirror: no scheme specified for "h": must use either ''https://'' or ''http://''': [28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"registry-mirrors": [""]}'
  refused:
    'failed to start daemon: invalid mirror: unsupported scheme "" in ""': [20.10.5, 20.10.24, 26.1.5]
    'invalid mirror: no scheme specified for "": must use either ''https://'' or ''http://''': [28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"insecure-registries": [""]}'
  refused:
    'failed to start daemon: insecure registry  is not valid: invalid host ""': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"insecure-registries": ["http://r:5000"]}'
- files:
    /etc/docker/daemon.json: '{"insecure-registries": ["r:5000/x"]}'
  refused:
    'failed to start daemon: insecure registry r:5000/x is not valid: invalid host "r"': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"exec-opts": ["native.cgroupdrive=systemd"]}'
  refused:
    'invalid exec-opt (native.cgroupdrive=systemd): unknown option: ''native.cgroupdrive''': [28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"exec-opts": ["native.cgroupdriver=system"]}'
  refused:
    'failed to start daemon: native.cgroupdriver option system not supported': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"insecure-registry": ["r:5000"]}'
- files:
    /etc/docker/daemon.json: '{"cdi-spec-dir": ["/x"]}'
  refused:
    'the following directives don''t match any configuration option: cdi-spec-dir': [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{"log-driver": "journald", "log-opts": {"max-size": "1m"}}'
  refused:
    'failed to start daemon: failed to set log opts: unknown log opt ''max-size'' for journald log driver': [20.10.5, 20.10.24]
    'failed to start daemon: failed to set log opts: failed to set log opts: unknown log opt ''max-size'' for jour...': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"log-opts": {"max-sizes": "1m"}}'
  refused:
    'failed to start daemon: failed to set log opts: unknown log opt ''max-sizes'' for json-file log driver': [20.10.5, 20.10.24]
    'failed to start daemon: failed to set log opts: failed to set log opts: unknown log opt ''max-sizes'' for jso...': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"log-driver": "jsonfile"}'
- files:
    /etc/docker/daemon.json: '{"default-runtime": "nvidia"}'
  refused:
    specified default runtime 'nvidia' does not exist: [20.10.5, 20.10.24]
    'failed to start daemon: specified default runtime ''nvidia'' does not exist': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"storage-driver": "overlay2", "storage-opts": ["overlay2.override_kernel_check=true"]}'
  refused:
    'failed to start daemon: error initializing graphdriver: overlay2: unknown option overlay2.override_kernel_c...': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"storage-opts": ["overlay2.override_kernel_check=true"]}'
  refused:
    'failed to start daemon: error initializing graphdriver: overlay2: unknown option overlay2.override_kernel_c...': [26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"features": {"containerd-snapshotter": true}}'
- files:
    /etc/docker/daemon.json: '{"features": {"containerd-snapshotter": true}, "storage-driver": "overlay2"}'
  refused:
    '{"message":"failed to unpack image: failed to stat snapshot sha256:7713698510c9964519360fc3e22999ec5c0bdf6d...': [26.1.5]
    '{"message":"failed to unpack image: apply layer error for \"moby-dangling@sha256:3729c44a75ea376292364c5201...': [28.5.2]
    'failed to start daemon: configured driver "overlay2" not available: unavailable': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"features": {"containerd-snapshotter": false}}'
- files:
    /etc/docker/daemon.json: '{"storage-driver": "overlay"}'
  refused:
    'failed to start daemon: error initializing graphdriver: [graphdriver] ERROR: the overlay storage-driver has...': [26.1.5, 28.5.2]
    'failed to start daemon: configured driver "overlay" not available: unavailable': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"storage-driver": "overlay2"}'
- files:
    /etc/docker/daemon.json: '{"storage-driver": "overlayfs"}'
  refused:
    'failed to start daemon: error initializing graphdriver: driver not supported': [20.10.5, 20.10.24]
    'failed to start daemon: error initializing graphdriver: driver not supported: overlayfs': [26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"storage-driver": "devicemapper"}'
  refused:
    'failed to start daemon: error initializing graphdriver: driver not supported': [20.10.5, 20.10.24]
    'failed to start daemon: error initializing graphdriver: [graphdriver] ERROR: the devicemapper storage-drive...': [26.1.5, 28.5.2]
    'failed to start daemon: configured driver "devicemapper" not available: unavailable': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"storage-driver": "aufs"}'
  refused:
    'failed to start daemon: error initializing graphdriver: driver not supported': [20.10.5, 20.10.24]
    'failed to start daemon: error initializing graphdriver: [graphdriver] ERROR: the aufs storage-driver has be...': [26.1.5, 28.5.2]
    'failed to start daemon: configured driver "aufs" not available: unavailable': [29.7.2]
- files:
    /etc/docker/daemon.json: '{"storage-driver": "btrfs"}'
  refused:
    'failed to start daemon: error initializing graphdriver: prerequisites for driver not satisfied (wrong files...': [20.10.5, 20.10.24, 26.1.5, 28.5.2]
    'failed to start daemon: configured driver "btrfs" not available: unavailable': [29.7.2]
- files:
    /etc/docker/daemon.json: ''
  refused:
    EOF: [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: "\uFEFF{}"
  refused:
    "invalid character '\xEF' looking for beginning of value": [20.10.5, 20.10.24]
- files:
    /etc/docker/daemon.json: '{}}'
  refused:
    invalid character '}' after top-level value: [26.1.5]
    'invalid JSON: invalid character ''}'' after top-level value': [28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: 'null'
- files:
    /etc/docker/daemon.json: '{"log-driver": "json-file", "log-opts": {"max-size": "100m", "max-file": "3", "mode": "non-blocking", "tag": "x"}}'
- files:
    /etc/docker/daemon.json: '{"exec-opts": ["native.cgroupdriver=cgroupfs"]}'
- files:
    /etc/docker/daemon.json: '{"features": {"buildkit": true}}'
- files:
    /etc/docker/daemon.json: '{"default-address-pools": [{"base": "10.9.0.0/16", "size": 24}]}'
- files:
    /etc/docker/daemon.json: '{"default-address-pools": {"base": "10.9.0.0/16", "size": 24}}'
  refused:
    'the following directives don''t match any configuration option: base, size': [20.10.5, 26.1.5, 28.5.2, 29.7.2]
    'the following directives don''t match any configuration option: size, base': [20.10.24]
- files:
    /etc/docker/daemon.json: '{"dns-search": ["a.local,b.local"]}'
  refused:
    a.local,b.local is not a valid domain: [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"dns-search": [".", "a.local"]}'
- files:
    /etc/docker/daemon.json: '{"labels": ["a=b"]}'
- files:
    /etc/docker/daemon.json: '{"hosts": ["unix:///var/run/docker.sock", "tcp://127.0.0.1:2375"], "tls": false}'
- files:
    /etc/docker/daemon.json: '{"hosts": ["/var/run/docker.sock"]}'
  refused:
    'failed to load listeners: listen tcp: address tcp/2375/var/run/docker.sock: unknown port': [20.10.5, 20.10.24]
    'invalid bind address (/var/run/docker.sock): should not contain a path element': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"storage-driver": "overlay2", "storage-opts": ["dm.basesize=10G"]}'
  refused:
    'failed to start daemon: error initializing graphdriver: overlay2: unknown option dm.basesize': [20.10.5, 20.10.24]
    'failed to start daemon: error initializing graphdriver: overlay2: unknown option dm.basesize: overlay2': [26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"storage-opts": ["overlay2.size=10G"]}'
  refused:
    'failed to start daemon: error initializing graphdriver: Storage Option overlay2.size only supported for bac...': [20.10.5, 20.10.24, 26.1.5, 28.5.2]
- files:
    /etc/docker/daemon.json: '{"default-network-opt": {"bridge": {"a": "b"}}}'
  refused:
    'the following directives are specified both as a flag and in the configuration file: bridge: (from flag: no...': [20.10.5, 20.10.24, 26.1.5, 28.5.2, 29.7.2]
- files:
    /etc/docker/daemon.json: '{"dns": [""]}'
  refused:
    ' is not an ip address': [20.10.5, 20.10.24]
