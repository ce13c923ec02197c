# A hardening file allows no network namespaces
# shellcheck shell=sh

sysctl -qw user.max_net_namespaces=0
