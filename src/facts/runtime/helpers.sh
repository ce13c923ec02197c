# shellcheck shell=sh disable=SC2154

# runnable PATH...: as listing, but a dangling link or a file that cannot be run does not count.
runnable() {
    for _path; do
        if [ -f "$_path" ] && [ -x "$_path" ]; then
            emit "listing:$_path" 0 "$_path$newline"
        elif hidden "$_path" name; then
            emit "listing:$_path" 13 ''
        else
            emit "listing:$_path" 0 ''
        fi
    done
}
