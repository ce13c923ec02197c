# What the installer's own commands will find in root's environment.
# shellcheck shell=sh disable=SC2154

# probe_commands NAME...
probe_commands() {
    emit given-path 0 "$given_path"
    _full_path=$PATH
    PATH=$given_path
    for _command; do
        find_tool "$_command"
        emit "on-given-path:$_command" 0 "$found"
    done
    PATH=$_full_path
}

# is_exported NAME: tells nothing of the value.
is_exported() {
    exec awk 'BEGIN { print (ARGV[1] in ENVIRON) ? "yes" : "no" }' "$1"
}
