# The interpreter that Ansible will use.
# shellcheck shell=sh

# python_version WORD...: the words are the inventory's interpreter, or the one that find_python found.
python_version() {
    case $#:$1 in 1:/*) "$1" -V ;; *) env "$@" -V ;; esac
}
