# Requests with curl, and their like for file: addresses.
# shellcheck shell=sh

# http_fetch_after SECONDS KEYS CONFIG...
http_fetch_after() {
    [ "$1" = 0 ] || sleep "$1"
    shift
    http_fetch "$@"
}

# http_fetch KEYS CONFIG [KEYS CONFIG]...: one curl for each pair, all at once. A configuration may hold passwords,
# so it goes through a pipe. It gives addresses to GET or HEAD, with their proxy, certificates, login and limits, and
# names no file to write. Each stage of the pipeline prints its answer after those of the stages before it.
http_fetch() {
    if [ $# -le 2 ]; then
        http_curl "$1" "$2"
    else
        http_keys=$1 http_config=$2
        shift 2
        http_fetch "$@" | {
            http_answer=$(http_curl "$http_keys" "$http_config")
            cat
            printf '%s\n' "$http_answer"
        }
    fi
}

http_curl() {
    printf '\n@@asked %s\n' "$1"
    printf %s "$2" | curl -q -K - 2>&1 | http_excerpt
}

# Leaves out cookies, private keys, and the end of anything huge.
http_excerpt() {
    exec awk '
        /^@@answered / { size = skipping = header = 0; print; next }
        /^curl: / { print; next }
        /^HTTP\/[0-9.]+ [0-9]/ { header = 1; print; next }
        header && tolower($0) !~ /^content-(length|range):/ { next }
        /BEGIN.*PRIVATE KEY/ { skipping = 1 }
        !skipping && (size += length($0)) < 262144 { print }
        /END.*PRIVATE KEY/ { skipping = 0 }'
}

# http_read_local text|size PATH
http_read_local() {
    [ -f "$2" ] || { hidden "$2" name && return 13; } || return 2
    [ -r "$2" ] || return 13
    if [ "$1" = size ]; then exec stat -L -c 'Content-Length: %s' "$2"; fi
    http_excerpt <"$2"
}
