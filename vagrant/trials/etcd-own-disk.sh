# etcd's folder is a fresh ext4 disk, with its lost+found
# shellcheck shell=sh

mkfs.ext4 -q /dev/vdb
mkdir /var/lib/etcd
mount /dev/vdb /var/lib/etcd
