# The interpreter that Ansible will use.
# shellcheck shell=sh

# python_version WORD...: the words are the inventory's interpreter, or the one that find_python found.
python_version() {
    exec env "$@" -V
}
