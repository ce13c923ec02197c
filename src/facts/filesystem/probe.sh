# Where a path leads, and how much room there is. Each path has its own deadline: a dead mount costs one fact.
# shellcheck shell=sh disable=SC2034,SC2154

counts_format='%S %b %a %c %d'
wanted_places=

# path_info PATH [room]
path_info() {
    wanted_places=$wanted_places$1$newline wants_room=$2 at_end=read_places
}

# All at once if that works, and else one by one.
# shellcheck disable=SC2086
read_places() {
    set -- $wanted_places
    if [ $# -gt 1 ] && step 2 places print_places "$@"; then set --; fi
    cd / || return
    for _place; do
        run "place:$_place" print_place "$_place"
    done
}

# shellcheck disable=SC2086
print_places() {
    _folders='' _counts=
    for _place; do
        locate "$_place" && cd -P "$_at" || return
        _folders=$_folders$_at$newline _counts=$_counts-$newline
    done
    [ -z "$wants_room" ] || _counts=$(stat -f -c "$counts_format" $_folders) || return
    for _line in $_counts; do
        locate "$1" && cd -P "$_at" || return
        emit "place:$1" 0 "$PWD$newline$_obstacle$newline$_line$newline"
        shift
    done
}

# Prints the nearest folder that exists without links, what stands in the path's way, and the file system's counts
# or a dash.
print_place() {
    locate "$1"
    if cd -P "$_at" 2>/dev/null; then
        printf '%s\n' "$PWD"
    elif [ "$_at" = "$1" ]; then
        readlink -f "$_at"
    else
        return 13
    fi
    printf '%s\n' "$_obstacle"
    [ -n "$wants_room" ] || { echo - && return; }
    exec stat -f -c "$counts_format" "$_at"
}

# locate PATH: sets `_at` to the nearest folder that exists, and `_obstacle`.
locate() {
    case $1 in /*) _at=$1 ;; *) _at=/$1 ;; esac
    _obstacle=
    _links=0
    while [ ! -d "$_at" ]; do
        if [ -e "$_at" ]; then
            _obstacle="file $_at"
        elif [ -L "$_at" ] && [ "$_links" -lt 8 ]; then
            _links=$((_links + 1))
            _obstacle="link $_at"
            _target=$(readlink "$_at")
            case $_target in /*) _at=${_target%/} ;; *) _at=${_at%/*}/${_target%/} ;; esac
            continue
        fi
        case $_at in ?*/*) _at=${_at%/*} ;; *) _at=/ ;; esac
    done
}

# entries FOLDER: the names in it, hidden ones too.
entries() {
    run "entries:$1" print_entries "$1"
}

print_entries() {
    if hidden "$1/*" pattern; then return 13; fi
    for _entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        if [ -e "$_entry" ] || [ -L "$_entry" ]; then printf '%s\n' "${_entry##*/}"; fi
    done
}
