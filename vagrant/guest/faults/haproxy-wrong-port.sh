# lb.config: HAProxy sends the API to port 8443 (on the balancer)
# on: node2
# shellcheck shell=sh

on() {
    keep /etc/haproxy/haproxy.cfg
    sed -i '/^ *server /s/:6443/:8443/' /etc/haproxy/haproxy.cfg
    systemctl restart haproxy
}

off() {
    systemctl restart haproxy
}
