# The only name server is a cache on the node's loopback
# shellcheck shell=sh

echo '10.0.2.100 registry.site.test' >>/etc/hosts
systemd-run --unit cache busybox dnsd -i 127.0.0.1 -c /dev/null
echo 'nameserver 127.0.0.1' >/etc/resolv.conf
