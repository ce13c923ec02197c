# The network plugins' folder, /opt/cni, is mounted noexec
# shellcheck shell=sh

mkdir -p /opt/cni
mount -t tmpfs -o noexec tmpfs /opt/cni
