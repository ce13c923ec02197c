# cgroup v1 and no IPv6, on a processor below x86-64-v2, with a name in capitals
# cpu: kvm64
# kernel: systemd.unified_cgroup_hierarchy=0 ipv6.disable=1
# shellcheck shell=sh

hostname NODE1
