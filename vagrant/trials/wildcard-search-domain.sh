# A search domain answers for every name below it, and /etc/hosts lacks localhost
# shellcheck shell=sh

echo 'search wild.test' >>/etc/resolv.conf
sed -i /localhost/d /etc/hosts
