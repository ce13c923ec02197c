# An earlier kubelet left the state of its static CPU policy
# shellcheck shell=sh

mkdir -p /var/lib/kubelet
echo '{"policyName":"static","defaultCpuSet":"0-1","checksum":1353318690}' >/var/lib/kubelet/cpu_manager_state
