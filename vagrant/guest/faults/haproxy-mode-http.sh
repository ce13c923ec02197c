# lb.config: HAProxy treats the TLS of the API as HTTP (on the balancer)
# on: node2
# shellcheck shell=sh

on() {
    keep /etc/haproxy/haproxy.cfg
    sed -i 's/mode tcp/mode http/' /etc/haproxy/haproxy.cfg
    systemctl restart haproxy
}

off() {
    systemctl restart haproxy
}
