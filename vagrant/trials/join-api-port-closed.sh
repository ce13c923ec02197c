# The control plane rejects the API port from the other node
# nodes: 2
# shellcheck shell=sh

iptables -A INPUT -s 10.0.2.16 -p tcp --dport 6443 -j REJECT
