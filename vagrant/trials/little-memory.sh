# A control plane with 1.6 GiB of memory
# memory: 1650
# shellcheck shell=sh
