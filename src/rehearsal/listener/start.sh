# Starts the rehearsal's listener in the foreground, where it takes over the channel until it quits.
# shellcheck shell=sh disable=SC2154

# Python reads its program from the channel. That keeps the run's token out of the process list, and a sudo with
# log_subcmds kills what gets an argument or a variable of over 4 KiB. Python asks for it, because this shell may read
# ahead. The program is one line with a "#" in front, should the shell get it after all. Form feeds divide it, since
# Python takes less memory and time to compile it in parts.
run_listener() {
    find_python
    _start='import posix, sys
posix.write(1, ("\n%s say started\n" % sys.argv[1]).encode())
for part in sys.stdin.readline()[1:].replace("\v", "\n").split("\f"): exec(part)'
    { problem=$("$python" -B -E -S -c "$_start" "$nonce" 2>&1 >&3); } 3>&1
    printf '\n%s say gone %s\n' "$nonce" "${problem##*"$newline"}"
}
