# Where a path leads, and how much room there is. Each path has its own deadline: a dead mount costs one fact.
# shellcheck shell=sh

# path_info PATH
path_info() {
    run "place:$1" print_path_info "$1"
}

# Prints the nearest folder that exists without links, what stands in the path's way, and the file system's counts.
print_path_info() {
    _at=$1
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
    if cd -P "$_at" 2>/dev/null; then
        printf '%s\n' "$PWD"
    elif [ "$_at" = "$1" ]; then
        readlink -f "$_at"
    else
        return 13
    fi
    printf '%s\n' "$_obstacle"
    exec stat -f -c '%S %b %a %c %d' "$_at"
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
