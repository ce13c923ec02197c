# The node has no default route
# unfit: the node itself cannot reach the API service, as the agent of Calico or Flannel must
# shellcheck shell=sh

sed -i /Gateway/d /etc/systemd/network/guest.network
ip route del default
