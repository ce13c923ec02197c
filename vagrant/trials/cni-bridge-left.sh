# An earlier cluster left cni0, with an address from another range
# shellcheck shell=sh

ip link add cni0 type bridge
ip address add 10.244.0.1/24 dev cni0
ip link set cni0 up
