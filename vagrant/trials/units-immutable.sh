# A baseline has made /etc/systemd/system immutable
# shellcheck shell=sh

chattr +i /etc/systemd/system
