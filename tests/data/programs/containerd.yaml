banners:
  1.4.13: containerd github.com/containerd/containerd 1.4.13~ds1 1.4.13~ds1-1~deb11u4
  1.6.20: containerd github.com/containerd/containerd 1.6.20~ds1 1.6.20~ds1-1+deb12u3
  1.7.24: containerd github.com/containerd/containerd 1.7.24~ds1 1.7.24~ds1-6+deb13u1
  2.1.9: containerd github.com/containerd/containerd/v2 2.1.9+unknown
  2.3.4: containerd github.com/containerd/containerd/v2 v2.3.4
cases:
- files:
    /etc/containerd/config.toml: ''
- files:
    /etc/containerd/config.toml: |
      version = 1
- files:
    /etc/containerd/config.toml: |
      version = 2
- files:
    /etc/containerd/config.toml: |
      version = 3
  refused:
    unsupported config version `3`: [1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 4
  refused:
    unsupported config version `4`: [1.7.24]
    expected containerd config version equal to or less than `3`, got `4`: [2.1.9]
- files:
    /etc/containerd/config.toml: |
      version = 5
  refused:
    unsupported config version `5`: [1.7.24]
    expected containerd config version equal to or less than `3`, got `5`: [2.1.9]
    expected containerd config version equal to or less than `4`, got `5`: [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = "2"
  refused:
    'toml: cannot load TOML value of type string into a Go integer': [1.4.13]
    'failed to unmarshal TOML: (1, 1): Can''t convert 2(string) to int': [1.6.20, 1.7.24]
    'failed to unmarshal TOML at row 1 column 11: toml: cannot decode TOML string into struct field config.Confi...': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: "\uFEFFversion = 2\n"
  refused:
    'Near line 0 (last key parsed ''''): bare keys cannot contain ''\ufeff''': [1.4.13]
    "failed to unmarshal TOML at row 1 column 1: toml: invalid character at start of key: U+00EF '\xEF'": [2.1.9]
    "failed to unmarshal TOML at row 1 column 1: toml: invalid character at start of key: \xEF": [2.3.4]
- files:
    /etc/containerd/config.toml: |
      disabled_plugins = ["cri"]
  refused:
    (ctr plugins ls lists no CRI): [1.4.13, 1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      disabled_plugins = ["io.containerd.grpc.v1.cri"]
  refused:
    (ctr plugins ls lists no CRI): [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      disabled_plugins = ["io.containerd.grpc.v1.cri"]
  refused:
    (ctr plugins ls lists no CRI): [1.4.13, 1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      disabled_plugins = ["cri"]
  refused:
    invalid disabled plugin URI "cri" expect io.containerd.x.vx: [1.4.13, 1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      disabled_plugins = ["aufs"]
  refused:
    invalid disabled plugin URI "aufs" expect io.containerd.x.vx: [1.4.13, 1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      disabled_plugins = ["snapshotter.aufs"]
  refused:
    invalid disabled plugin URI "snapshotter.aufs" expect io.containerd.x.vx: [1.4.13, 1.6.20, 1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 3
      disabled_plugins = ["io.containerd.cri.v1.runtime"]
  refused:
    unsupported config version `3`: [1.7.24]
    'unable to load CRI runtime service plugin dependency: no plugins registered for io.containerd.cri.v1.runtim...': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      disabled_plugins = ["io.containerd.cri.v1.runtime"]
  refused:
    'unable to load CRI runtime service plugin dependency: no plugins registered for io.containerd.cri.v1.runtim...': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins.cri]
      sandbox_image = "p:1"
  refused:
    invalid plugin key URI "cri" expect io.containerd.x.vx: [1.4.13, 1.6.20, 1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri"]
      [plugins."io.containerd.grpc.v1.cri"]
  refused:
    'Near line 3 (last key parsed ''plugins''): Key ''plugins.io.containerd.grpc.v1.cri'' has already been defined.': [1.4.13]
    '(3, 2): duplicated tables': [1.6.20, 1.7.24]
    'failed to unmarshal TOML at row 3 column 2: toml: table io.containerd.grpc.v1.cri already exists': [2.1.9]
    'failed to unmarshal TOML: toml: table io.containerd.grpc.v1.cri already exists': [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["gone.toml"]
  refused:
    'open /etc/containerd/gone.toml: no such file or directory': [1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      version = 2
      disabled_plugins = ["io.containerd.grpc.v1.cri"]
  refused:
    (ctr plugins ls lists no CRI): [1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      version = 2
      disabled_plugins = ["io.containerd.grpc.v1.cri"]
  refused:
    (ctr plugins ls lists no CRI): [1.4.13, 1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
    /etc/containerd/conf.d/a.toml: |
      [
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      [
  refused:
    'Near line 1 (last key parsed ''''): expected ''.'' or '']'' to end table name, but got ''\n'' instead': [1.4.13]
    '(1, 2): unexpected token unclosed table key, was expecting a table key': [1.6.20, 1.7.24]
    'failed to unmarshal TOML at row 1 column 2: toml: invalid character at start of key: U+000A': [2.1.9]
    'failed to unmarshal TOML at row 1 column 2: toml: invalid character at start of key:': [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      version = 3
  refused:
    unsupported config version `3`: [1.7.24]
    drop-in config version 3 higher than root config version 2: [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 1
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      version = 2
  refused:
    drop-in config version 2 higher than root config version 1: [2.3.4]
- files:
    /etc/containerd/config.toml: |
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      version = 2
- files:
    /etc/containerd/config.toml: |
      version = 3
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "nvidia"
  refused:
    'invalid plugin config: no corresponding runtime configured in `runtimes` for `default_runtime_name`': [1.4.13]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 3
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      [plugins."io.containerd.cri.v1.runtime".containerd]
      default_runtime_name = "nvidia"
  refused:
    unsupported config version `3`: [1.7.24]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      version = 3
      [plugins."io.containerd.cri.v1.runtime".containerd]
      default_runtime_name = "nvidia"
  refused:
    unsupported config version `3`: [1.7.24]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [2.1.9]
    drop-in config version 3 higher than root config version 2: [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["/etc/containerd/conf.d/*.toml"]
    /etc/containerd/conf.d/a.toml: |
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "nvidia"
  refused:
    'invalid plugin config: no corresponding runtime configured in `runtimes` for `default_runtime_name`': [1.4.13]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/x"
      [plugins."io.containerd.grpc.v1.cri".registry.mirrors.r]
      endpoint = ["http://r"]
  refused:
    'invalid plugin config: `mirrors` cannot be set when `config_path` is provided': [1.6.20, 1.7.24]
    'invalid cri image config: `mirrors` cannot be set when `config_path` is provided': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".registry.mirrors.r]
      endpoint = ["http://r"]
- files:
    /etc/containerd/config.toml: |
      version = 3
      [plugins."io.containerd.cri.v1.images".registry]
      config_path = "/x"
      [plugins."io.containerd.cri.v1.images".registry.mirrors.r]
      endpoint = ["http://r"]
  refused:
    unsupported config version `3`: [1.7.24]
    'invalid cri image config: `mirrors` cannot be set when `config_path` is provided': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 3
      [plugins."io.containerd.cri.v1.images".registry.mirrors.r]
      endpoint = ["http://r"]
  refused:
    unsupported config version `3`: [1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/x"
      [plugins."io.containerd.grpc.v1.cri".registry.configs.r.tls]
      insecure_skip_verify = true
  refused:
    'invalid plugin config: `configs.tls` cannot be set when `config_path` is provided': [1.6.20, 1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".registry.mirrors.r]
      endpoint = "http://r"
  refused:
    'toml: cannot load TOML value of type string into a Go slice': [1.4.13]
    '(3, 1): Can''t convert http://r(string) to []string(slice)': [1.6.20, 1.7.24]
    'toml: cannot decode TOML string into struct field config.Mirror.Endpoints of type []string': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri"]
      systemd_cgroup = true
  refused:
    'invalid plugin config: `systemd_cgroup` only works for runtime io.containerd.runtime.v1.linux': [1.4.13, 1.6.20, 1.7.24]
- files:
    /etc/containerd/config.toml: |
      [plugins.cri]
      systemd_cgroup = true
  refused:
    'invalid plugin config: `systemd_cgroup` only works for runtime io.containerd.runtime.v1.linux': [1.4.13, 1.6.20, 1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
      SystemdCgroup = true
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "nvidia"
  refused:
    'invalid plugin config: no corresponding runtime configured in `runtimes` for `default_runtime_name`': [1.4.13]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "default"
  refused:
    'invalid plugin config: no corresponding runtime configured in `runtimes` for `default_runtime_name`': [1.4.13]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]
      runtime_type = "io.containerd.kata.v2"
  refused:
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20, 1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri"]
      sandbox_image = 3
  refused:
    'toml: cannot load TOML value of type int64 into a Go string': [1.4.13]
    '(3, 1): Can''t convert 3(int64) to string': [1.6.20, 1.7.24]
    'toml: cannot decode TOML integer into string': [2.1.9]
    'toml: cannot decode TOML integer into struct field config.ImageConfig.PinnedImages of type map[string]string': [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd]
      snapshotter = "overlay2"
  refused:
    'failed to create CRI service: failed to find snapshotter "overlay2"': [1.4.13, 1.6.20, 1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd]
      snapshotter = "overlay2"
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
  refused:
    'failed to create CRI service: failed to find snapshotter "overlay2"': [1.4.13, 1.6.20, 1.7.24]
    failed to find snapshotter "overlay2": [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 3
      [plugins."io.containerd.cri.v1.images"]
      snapshotter = "overlay2"
  refused:
    unsupported config version `3`: [1.7.24]
    failed to find snapshotter "overlay2": [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 3
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "nvidia"
  refused:
    'invalid plugin config: no corresponding runtime configured in `runtimes` for `default_runtime_name`': [1.4.13]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20, 2.3.4]
    unsupported config version `3`: [1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.cri.v1.images"]
      snapshotter = "overlay2"
  refused:
    failed to find snapshotter "overlay2": [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.cri.v1.runtime".containerd]
      default_runtime_name = "nvidia"
  refused:
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "nvidia"
  refused:
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [debug]
      level = "loud"
  refused:
    'not a valid logrus Level: "loud"': [1.4.13, 1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      root = "/var/lib/c"
      state = "/var/lib/c"
  refused:
    root and state must be different paths: [1.4.13, 1.6.20, 1.7.24, 2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 3
      [plugins."io.containerd.cri.v1.runtime".cni]
      bin_dir = "/a"
      bin_dirs = ["/b"]
  refused:
    unsupported config version `3`: [1.7.24]
    'invalid plugin config: `cni.bin_dir` and `cni.bin_dirs` cannot be set at the same time': [2.1.9, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 3
      [plugins."io.containerd.cri.v1.runtime".cni]
      bin_dir = "/a"
  refused:
    unsupported config version `3`: [1.7.24]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".cni]
      bin_dir = "/a"
- files:
    /etc/containerd/config.toml: |
      [plugins.cri.containerd]
      default_runtime_name = "nvidia"
  refused:
    'invalid plugin config: no corresponding runtime configured in `runtimes` for `default_runtime_name`': [1.4.13]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20, 1.7.24, 2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      imports = ["/etc/containerd/conf.d/*.toml"]
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "nvidia"
    /etc/containerd/conf.d/a.toml: |
      version = 3
  refused:
    'invalid plugin config: no corresponding runtime configured in `runtimes` for `default_runtime_name`': [1.4.13]
    'invalid plugin config: no corresponding runtime configured in `containerd.runtimes` for `containerd` `defau...': [1.6.20]
    unsupported config version `3`: [1.7.24]
    drop-in config version 3 higher than root config version 2: [2.3.4]
- files:
    /etc/containerd/config.toml: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
      SystemdCgroup = true
