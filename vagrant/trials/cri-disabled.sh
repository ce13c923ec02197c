# containerd's CRI plugin is off, as Docker's package leaves it
# shellcheck shell=sh

echo 'disabled_plugins = ["cri"]' >/etc/containerd/config.toml
systemctl restart containerd
