# A second node joins through HAProxy
# nodes: 2
# shellcheck shell=sh
