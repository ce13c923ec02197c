# containerd takes its sandbox image from the internet
# shellcheck shell=sh

sed -i /sandbox_image/d /etc/containerd/config.toml
systemctl restart containerd
