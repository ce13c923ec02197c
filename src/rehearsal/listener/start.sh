# Starts the rehearsal's listener in the foreground, where it takes over the channel until it quits.
# shellcheck shell=sh disable=SC2154

# run_listener PROGRAM: the program goes by way of the environment, to keep the run's token out of the process list.
run_listener() {
    find_python
    { problem=$(GAPCHECK_LISTENER=$1 exec "$python" -B -E -S -c 'import os; exec(os.environ["GAPCHECK_LISTENER"])' 2>&1 >&3); } 3>&1
    printf '\n%s say gone %s\n' "$nonce" "${problem##*"$newline"}"
}
