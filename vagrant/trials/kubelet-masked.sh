# The kubelet's unit is masked
# shellcheck shell=sh

systemctl mask kubelet
