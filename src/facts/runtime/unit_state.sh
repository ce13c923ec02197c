# What systemd says of a runtime that is not running.
# shellcheck shell=sh

unit_state() {
    systemctl show --property=ActiveState,SubState,Result,ExecMainStatus "$1"
}

unit_log() {
    journalctl --no-pager -q -o cat -n 30 -u "$1"
}
