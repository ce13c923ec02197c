# containerd's CRI plugin is off, as Docker's package leaves it
# shellcheck shell=sh

sed -i '1a disabled_plugins = ["cri"]' /etc/containerd/config.toml
systemctl restart containerd
