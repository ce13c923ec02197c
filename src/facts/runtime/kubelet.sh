# The one setting of a running kubelet that the runtime must match.
# shellcheck shell=sh

# kubelet_cgroup_driver CONFIG
kubelet_cgroup_driver() {
    sed -n 's/^cgroupDriver: *//p' -- "$1"
}
