# Another program listens on 2381, etcd's metrics port
# shellcheck shell=sh

systemd-run --unit exporter busybox httpd -f -p 2381
