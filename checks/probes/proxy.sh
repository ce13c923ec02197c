# The proxy variables that a login or a service gets.
# shellcheck shell=sh

probe_proxy() {
    run proxy-variables print_proxy_variables /etc/environment /etc/profile /etc/profile.d/*.sh /etc/bashrc \
        /etc/bash.bashrc "$HOME/.bash_profile" "$HOME/.bashrc" \
        /etc/systemd/system.conf /etc/systemd/system.conf.d/*.conf
}

# Prints "FILE<tab>NAME<tab>VALUE", with "-" for our own environment. A proxy's URL may hold a password, so it
# is only said to be set. What an alias sets does not count, and what a function sets counts where it is named,
# or if its end is not found. An indented `unset` may be conditional, and is passed over.
print_proxy_variables() {
    for _file; do
        if [ -f "$_file" ] && [ ! -r "$_file" ]; then printf '%s\tunreadable\t\n' "$_file"; fi
    done
    exec awk 'function put(rows) { if (inside == "") printf "%s", rows; else sets[inside] = sets[inside] rows }
    function show(origin, name, value) {
        if (tolower(name) != "no_proxy" && value ~ /[^"\047;]/) value = "set"
        put(origin "\t" name "\t" value "\n")
    }
    BEGIN {
        for (name in ENVIRON) if (tolower(name) ~ /^(https?|no)_proxy$/) show("-", name, ENVIRON[name])
        for (i = 1; i < ARGC; i++) {
            inside = ""
            while ((getline line <ARGV[i]) > 0) {
                sub(/(^|[ \t])#.*/, "", line)
                sub(/^[ \t]*alias[ \t]+[^=]+=("[^"]*"|\047[^\047]*\047|[^ \t;]*)/, "", line)
                count = split(line " ", word, /[ \t;(){}&|]+/)
                first = word[1] == "" ? 2 : 1
                if (word[first] == "function") { inside = word[first + 1]; depth = 0 }
                else if (line ~ /^[ \t]*[A-Za-z0-9_-]+[ \t]*\(\)/) { inside = word[first]; depth = 0 }
                closes = gsub(/[}]/, "}", line)
                depth += gsub(/[{]/, "{", line) - closes
                for (w = first; w <= count; w++) {
                    if (word[w] != inside && word[w] in sets) put(sets[word[w]])
                    if (line ~ /^unset / && tolower(word[w]) ~ /^https?_proxy$/) show(ARGV[i], word[w], "")
                }
                while (match(tolower(line), /(^|[^a-z_])(https?|no)_proxy=("[^"]*"|\047[^\047]*\047|[^ \t]*)/)) {
                    pair = substr(line, RSTART, RLENGTH)
                    line = substr(line, RSTART + RLENGTH)
                    sub(/^[^HhNn]/, "", pair)
                    show(ARGV[i], substr(pair, 1, index(pair, "=") - 1), substr(pair, index(pair, "=") + 1))
                }
                if (closes && depth <= 0) inside = ""
            }
            if (inside != "") printf "%s", sets[inside]
            close(ARGV[i])
        }
    }' "$@"
}
