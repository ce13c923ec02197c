# modprobe is told not to load xt_comment, which every rule of kube-proxy uses
# shellcheck shell=sh

echo 'install xt_comment /bin/false' >/etc/modprobe.d/hardening.conf
