# The hosts file gives localhost the address of another machine
# shellcheck shell=sh

sed -i 's/^127.0.0.1 localhost/10.0.2.2 localhost/' /etc/hosts
