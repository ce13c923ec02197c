# The lines that decide which proxy a login or a service gets.
# shellcheck shell=sh

probe_proxy() {
    run_here 5 proxy-lines print_proxy_lines /etc/environment /etc/profile /etc/profile.d/*.sh /etc/bashrc \
        /etc/bash.bashrc "$HOME/.bash_profile" "$HOME/.bashrc" \
        /etc/systemd/system.conf /etc/systemd/system.conf.d/*.conf
}

# Prints "FILE<tab>WORD<tab>WORD..." for each line, with "-" for our own environment and the word "?" for a file that
# is closed to us. These files hold passwords, so the only words printed are braces, the names of functions, `unset`
# and the proxy variables; of a proxy's URL, only that there is one. Files before the first such variable are left out.
print_proxy_lines() {
    for _file; do
        if [ -f "$_file" ] && [ ! -r "$_file" ]; then printf '%s\t?\n' "$_file"; fi
    done
    awk 'function masked(word) {
        gsub(/[\t\n]/, " ", word)
        if (tolower(word) ~ /^https?_proxy=.*[^"\047;]/) sub(/=.*/, "=set", word)
        return word
    }
    function outline(line,    kept, word) {
        if (line ~ /^unset /) kept = "\tunset"
        if (match(line, /^[ \t]*(function[ \t]+[A-Za-z0-9_-]+|[A-Za-z0-9_-]+[ \t]*\(\))/)) {
            word = substr(line, 1, RLENGTH)
            line = substr(line, RLENGTH + 1)
            gsub(/^[ \t]*function[ \t]|[ \t()]/, "", word)
            is_function[word] = 1
            kept = "\t" word "()"
        }
        while (match(tolower(line), /(https?|no)_proxy=("[^"]*"|\047[^\047]*\047|[^ \t]*)|[a-z0-9_-]+["\047]?|[{}]/)) {
            word = substr(line, RSTART, RLENGTH)
            line = substr(line, RSTART + RLENGTH)
            if (tolower(word) ~ /=|^https?_proxy$/) has_proxy = 1
            else if (word !~ /[{}]/ && !(word in is_function)) continue
            kept = kept "\t" masked(word)
        }
        return kept
    }
    BEGIN {
        for (name in ENVIRON) if (tolower(name) ~ /^(https?|no)_proxy$/) print "-\t" masked(name "=" ENVIRON[name])
        for (i = 1; i < ARGC; i++) {
            lines = ""
            while ((getline line <ARGV[i]) > 0) {
                # Comments and the text of an alias are not run.
                sub(/(^|[ \t])#.*/, "", line)
                sub(/^[ \t]*alias[ \t]+[^=]+=("[^"]*"|\047[^\047]*\047|[^ \t;]*)/, "", line)
                if (ARGV[i] != "/etc/environment") gsub(/;/, "; ", line)
                if ((line = outline(line)) != "") lines = lines ARGV[i] line "\n"
            }
            close(ARGV[i])
            if (has_proxy) printf "%s", lines
        }
    }' "$@"
}
