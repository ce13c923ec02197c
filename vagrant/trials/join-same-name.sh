# The second node is a clone that kept the name of the first
# on: node2
# shellcheck shell=sh

hostname node1
echo node1 >/etc/hostname
