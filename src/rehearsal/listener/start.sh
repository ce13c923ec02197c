# Starts the rehearsal's listener in the foreground, where it takes over the channel until it quits.
# shellcheck shell=sh disable=SC2154

# run_listener PROGRAM: the program goes through a pipe. That keeps the run's token out of the process list, and a sudo
# with log_subcmds kills what gets an argument or a variable of over 4 KiB. Form feeds divide it, because Python takes
# less memory and time to compile it in parts.
run_listener() {
    find_python
    _start='import posix, sys; parts = sys.stdin.read().split(chr(12)); posix.dup2(6, 0)
for part in parts: exec(part)'
    { problem=$(printf %s "$1" | "$python" -B -E -S -c "$_start" 2>&1 >&3); } 3>&1 6<&0
    printf '\n%s say gone %s\n' "$nonce" "${problem##*"$newline"}"
}
