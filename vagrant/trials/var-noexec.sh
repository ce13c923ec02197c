# containerd's data is mounted noexec, as a hardened /var is
# shellcheck shell=sh

mount --bind /var/lib/containerd /var/lib/containerd
mount -o remount,bind,nodev,nosuid,noexec /var/lib/containerd
systemctl restart containerd
