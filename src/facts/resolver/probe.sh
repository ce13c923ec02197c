# How the node resolves names, and whether its name servers answer.
# shellcheck shell=sh disable=SC2154

probe_names() {
    file /etc/hosts /etc/nsswitch.conf /etc/resolv.conf /run/systemd/resolve/resolv.conf
}

probe_name_servers() {
    _servers=
    for _conf in /etc/resolv.conf /run/systemd/resolve/resolv.conf; do
        [ -r "$_conf" ] || continue
        while read -r _word _server _ || [ -n "$_word" ]; do
            case $_word:$_server in
            nameserver: | nameserver:*[!0-9a-fA-F.:]*) ;;
            nameserver:*.*.*.* | nameserver:*:*) _servers="$_servers $_server" ;;
            esac
        done <"$_conf"
    done
    tool bash
    # shellcheck disable=SC2086
    if [ -z "$found" ] || [ -z "$_servers" ]; then emit name-servers 0 '' && return; fi
    # shellcheck disable=SC2086
    run_here 5 name-servers ask_name_servers "$found" $_servers
}

# ask_name_servers BASH ADDRESS...: prints "ADDRESS CODE" for each: 0 for an answer, above 128 for silence.
# The query is for "localhost" without recursion, which a server answers or refuses at once even in an air gap.
# The resolver cannot wait less than a second for each server; bash can, and starts far faster than Python.
ask_name_servers() {
    _bash=$1
    shift
    # shellcheck disable=SC2016
    "$_bash" -c 'query="gc\0\0\0\1\0\0\0\0\0\0\11localhost\0\0\1\0\1"
    ask() {
        for wait in 0.2 0.2 0.4 "$0"; do
            { printf "$query" >&0 && read -r -n 1 -t "$wait"; } <>"/dev/udp/$1/53"
            code=$?
            [ "$code" -gt 128 ] || break
        done
        echo "$1 $code"
    } 2>/dev/null
    for server in "${@:2}"; do ask "$server" & done
    ask "$1"
    wait' "$((slowness * 4 / 10)).$((slowness * 4 % 10))" "$@"
}

# resolve_name NAME
resolve_name() {
    run_for 7 "resolve:$1" env "RES_OPTIONS=timeout:$slowness attempts:2" getent ahosts -- "$1"
}
