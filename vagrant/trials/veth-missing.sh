# The kernel lacks the veth module
# shellcheck shell=sh

rm "$(modinfo -n veth)"
depmod
