# The node has no default route
# shellcheck shell=sh

sed -i /Gateway/d /etc/systemd/network/guest.network
ip route del default
