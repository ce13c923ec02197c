# A repository's index over plain HTTP, with bash, which starts in a tenth of curl's time. Only a whole, good answer
# counts. For anything else curl is asked, so every failure is still curl's own.
# shellcheck shell=sh disable=SC2154,SC2016

# http_fetch_plain SECONDS READING KEYS CONFIG HOST PORT REQUESTS: an address may hold a token, so they stay out of
# the process list.
http_fetch_plain() {
    if [ -z "$http_proxy$all_proxy$ALL_PROXY" ] && find_tool bash; then
        if step 2 "plain $2" http_ask_bash "$@"; then return; fi
        emit repo:needs-curl 0 ''
    fi
    run_for "$1" "$2" http_fetch "$3" "$4"
}

# bash would send a packet for each line of a printf, and of the first word that it ever echoes.
http_ask_bash() {
    requests=$7 "$found" -c 'printf -v crlf "\r\n"
        text= start=$1 keys=$2 server=/dev/tcp/$3/$4
        while [[ $requests ]]; do
            request=${requests%%"$crlf$crlf"*}$crlf$crlf
            requests=${requests:${#request}}
            exec 3<>"$server" && echo -nE "${request%% *}" "${request#* }" >&3 || exit
            IFS= read -r -N 65536 reply <&3
            head=${reply%%"$crlf$crlf"*}
            [[ $head == HTTP/1.?" 200 "* ]] || exit
            if [[ $request == GET* ]]; then
                text+=${reply:${#head}+4}
                [[ $text == *"</repomd>" || $text == *"</repomd>"? ]] || exit
            else
                [[ ${head,,} =~ $crlf(content-length:\ *[0-9]+) ]] || exit
                text+="HTTP/1.1 200${crlf:1}${BASH_REMATCH[1]}"
            fi
            text+="${crlf:1}@@answered 200 0${crlf:1}"
        done
        printf -v text "\n%s\n\n@@asked %s\n%s\n%s end 0" "$0 begin 0 $start" "$keys" "$text" "$0"
        echo -E "$text"' "$nonce" "$2" "$3" "$5" "$6"
}
