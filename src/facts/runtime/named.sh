# Whether what dockerd's settings name is there. Nothing is started.
# shellcheck shell=sh

# find_program NAME-OR-PATH
find_program() {
    case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ;; *) find_tool "$1" ;; esac
}

# print_remap_fault USER[:GROUP]: dockerd makes the account "default" by itself.
print_remap_fault() {
    case $1 in default | root | 0 | root:* | 0:*) return ;; esac
    _user=$(getent passwd -- "${1%%:*}") || { echo passwd && return; }
    getent group -- "${1#*:}" >/dev/null || { echo group && return; }
    _name=${_user%%:*} _number=${_user#*:*:}
    for _table in subuid subgid; do
        grep -qsE "^($_name|${_number%%:*}|ALL):" "/etc/$_table" || { echo "$_table" && return; }
    done
}
