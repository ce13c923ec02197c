# The logs have a partition of their own, which is full
# shellcheck shell=sh

mkfs.ext4 -q -m 0 -N 4000 /dev/vdb 16M
mount /dev/vdb /var/log
mkdir /var/log/apt
cat /dev/zero >/var/log/audit.log || true
