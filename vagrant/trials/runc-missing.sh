# containerd is there, and runc is not
# shellcheck shell=sh

rm /usr/sbin/runc
