# D-Bus is masked as a needless service
# shellcheck shell=sh

systemctl mask --now dbus.socket dbus.service
