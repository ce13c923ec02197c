# Turns the image into a node as a site hands it over: named, with a name server and a running containerd.
# The caller sets name, address, server and registry.
# shellcheck shell=sh disable=SC2154

echo "$name" >/etc/hostname
hostname "$name"
printf '%s\n' '127.0.0.1 localhost' '10.0.2.15 node1' '10.0.2.16 node2' >/etc/hosts
echo "nameserver $server" >/etc/resolv.conf
rm /etc/machine-id /usr/local/bin/kubeadm /etc/kubeadm.yaml
systemd-id128 new >/etc/machine-id
systemctl restart systemd-journald
sed -i "s|10.0.2.15|$address|" /etc/systemd/network/guest.network
systemctl restart systemd-networkd

# Each task switch empties the emulator's caches, and Go's collector and idle threads cost more than the work itself.
mkdir -p /etc/systemd/system.conf.d
printf '%s\n' '[Manager]' 'DefaultEnvironment=GOGC=400 GOMAXPROCS=1' >/etc/systemd/system.conf.d/emulation.conf
printf 'w /sys/kernel/debug/sched/%s - - - - %s\n' features NO_WAKEUP_PREEMPTION min_granularity_ns 12000000 \
    >/etc/tmpfiles.d/emulation.conf
systemd-tmpfiles --create emulation.conf
systemctl daemon-reload

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends busybox containernetworking-plugins
mkdir -p "/etc/containerd/certs.d/$registry"
cat >"/etc/containerd/certs.d/$registry/hosts.toml" <<END
server = "http://$registry"

[host."http://$registry"]
  capabilities = ["pull", "resolve"]
END
cat >/etc/containerd/config.toml <<END
version = 2

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$registry/pause:3.10.1"

[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "/etc/containerd/certs.d"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = true
END
systemctl enable --now containerd

# The second node is the balancer too.
if [ "$name" = node2 ]; then
    cat >/etc/haproxy/haproxy.cfg <<END
defaults
    mode tcp
    timeout connect 5s
    timeout client 1h
    timeout server 1h

listen kubernetes
    bind *:8383
    server node1 10.0.2.15:6443 check inter 1s
END
    systemctl enable --now haproxy
fi
sync
