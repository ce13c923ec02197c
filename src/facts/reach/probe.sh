# Whether the node answers its own ping.
# shellcheck shell=sh

# ping_once ADDRESS
ping_once() {
    exec ping -c 1 -W 2 -- "$1"
}
