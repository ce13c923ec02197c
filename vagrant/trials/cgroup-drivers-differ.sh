# containerd manages cgroups itself, while the kubelet leaves them to systemd
# shellcheck shell=sh

sed -i 's/SystemdCgroup = true/SystemdCgroup = false/' /etc/containerd/config.toml
systemctl restart containerd
