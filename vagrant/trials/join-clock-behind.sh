# The clock of the second node is an hour behind
# on: node2
# shellcheck shell=sh

systemctl stop chrony
date -s '1 hour ago'
