# net.firewall, port.reachable: firewalld lets in nothing but SSH
# nodes: 2
# shellcheck shell=sh

on() {
    need firewall-cmd firewalld
    systemctl start firewalld
}

off() {
    systemctl stop firewalld
}
