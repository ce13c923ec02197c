# Traces of an earlier install. Only names are read: some of these files are private keys.
# shellcheck shell=sh disable=SC2154

# leftovers KEY PATTERN...: prints "PATTERN<tab>PATH" for each match that is or holds a file, and
# "PATTERN<tab>" where a folder is closed to us.
leftovers() {
    _key=$1
    shift
    _ifs=$IFS IFS=$newline
    run_here 5 "leftovers:$_key" print_leftovers "$@"
    IFS=$_ifs
}

print_leftovers() {
    for _pattern; do
        _seen=0
        for _match in $_pattern; do
            holds_file "$_match" ..... || continue
            printf '%s\t%s\n' "$_pattern" "$_match"
            _seen=$((_seen + 1))
            [ "$_seen" -lt 50 ] || break
        done
        case $_pattern in *[*?[]*) _kind=pattern ;; *) _kind=name ;; esac
        if [ "$_seen" = 0 ] && hidden "$_pattern" "$_kind"; then printf '%s\t\n' "$_pattern"; fi
    done
}

# holds_file PATH DOTS: looks one level down for each dot. A folder that is deeper, or closed, counts as holding one.
holds_file() {
    [ -e "$1" ] || return 1
    if [ ! -d "$1" ] || [ ! -r "$1" ] || [ -z "$2" ]; then return 0; fi
    for _inner in "$1"/*; do
        if holds_file "$_inner" "${2%.}"; then return 0; fi
    done
    return 1
}
