# There is no /etc/resolv.conf; the registry is in /etc/hosts
# shellcheck shell=sh

echo '10.0.2.100 registry.site.test' >>/etc/hosts
rm /etc/resolv.conf
