# The second node rejects the kubelet's port
# on: node2
# shellcheck shell=sh

iptables -A INPUT ! -i lo -p tcp --dport 10250 -j REJECT
