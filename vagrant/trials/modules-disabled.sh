# The kernel loads no more modules until the next boot
# shellcheck shell=sh

modprobe -a overlay br_netfilter
sysctl -qw kernel.modules_disabled=1
