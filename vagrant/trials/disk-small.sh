# The runtime has a disk of 6 GiB to itself
# shellcheck shell=sh

truncate -s 6G /var/containerd.img
mkfs.ext4 -q /var/containerd.img
systemctl stop containerd
mount -o loop /var/containerd.img /var/lib/containerd
systemctl start containerd
