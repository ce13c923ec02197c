# The environment names a proxy that is gone, for HTTPS only
# shellcheck shell=sh

printf '%s\n' https_proxy=http://10.0.2.100:3128 no_proxy=localhost,127.0.0.1 >>/etc/environment
