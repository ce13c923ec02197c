# Swap is on, and the inventory allows it
# vars: kubelet_fail_swap_on=false
# shellcheck shell=sh

mkswap /dev/vdb
swapon /dev/vdb
