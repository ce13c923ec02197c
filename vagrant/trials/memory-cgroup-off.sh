# The memory controller is off, as on some boards
# kernel: cgroup_disable=memory
# shellcheck shell=sh
