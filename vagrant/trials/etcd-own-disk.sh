# etcd's folder is a fresh ext4 disk, with its lost+found
# shellcheck shell=sh

truncate -s 30G /var/etcd.img
mkfs.ext4 -q -J size=4 /var/etcd.img
mkdir /var/lib/etcd
mount -o loop /var/etcd.img /var/lib/etcd
