# HAProxy's backend is an address where no node is
# on: node2
# shellcheck shell=sh

sed -i 's/10.0.2.15:6443/10.0.2.51:6443/' /etc/haproxy/haproxy.cfg
systemctl restart haproxy
