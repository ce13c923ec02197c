# What someone would read to learn why the install went wrong.
# shellcheck shell=sh

journalctl --no-pager --output cat --lines 150 --unit kubelet --unit containerd || true
tail -n 15 /var/log/pods/*/*/*.log || true
