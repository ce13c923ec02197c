# The disk has 3 GiB free, which is under a tenth of it
# shellcheck shell=sh

fallocate -l $(($(df --output=avail -B1 / | tail -n 1) - (3 << 30))) /var/backups/dump
