# Whether root could change the files that the installer edits. Nothing is written.
# shellcheck shell=sh

# Takes triples: PATH, a pattern that a line must match for the file to be edited, and one that none may.
# Prints "PATH", "present" or "absent", and "free", "unneeded" or "locked" for each, with tabs between them. After
# "locked" come the file or folder that refuses, and its attributes if lsattr knows them.
print_edits() {
    while [ $# -gt 2 ]; do
        _state=absent
        [ ! -e "$1" ] || _state=present
        printf '%s\t%s\t' "$1" "$_state"
        if ! find_lock "$1"; then
            echo free
        elif { [ -n "$2" ] && ! grep -Eqs -e "$2" "$1"; } || { [ -n "$3" ] && grep -Eqs -e "$3" "$1"; }; then
            echo unneeded
        else
            printf 'locked\t%s\t%s\n' "$_lock" "$(attributes_of "$_lock")"
        fi
        shift 3
    done
}

# Sets `_lock`, or fails. Ansible renames a new file over the old one, so the folder counts too. For root, `test -w` is
# false only on what is immutable or mounted read-only.
find_lock() {
    _lock=$1
    [ ! -L "$_lock" ] || _lock=$(readlink -m "$_lock")
    if [ -f "$_lock" ]; then
        [ -w "$_lock" ] || return 0
        case $(attributes_of "$_lock") in *a*) return 0 ;; esac
    elif [ -e "$_lock" ] && [ ! -d "$_lock" ]; then
        return 1
    fi
    while [ ! -d "$_lock" ]; do
        case $_lock in ?*/*) _lock=${_lock%/*} ;; *) _lock=/ ;; esac
    done
    [ ! -w "$_lock" ] || return 1
    _lock=$(readlink -m "$_lock")
}

attributes_of() {
    _listed=$(lsattr -d "$1" 2>/dev/null)
    printf %s "${_listed%% *}"
}
