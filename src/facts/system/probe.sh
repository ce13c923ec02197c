# What many checks need: the clock, the system's identity, processes, sockets, addresses and mounts.
# shellcheck shell=sh disable=SC2154

probe_clock() {
    run_here 5 clock date +%s.%N
}

probe_system() {
    if [ -r /proc/sys/kernel/arch ]; then file /proc/sys/kernel/arch; else run_here 5 arch uname -m; fi
    list_processes_with_files
    run_here 5 sockets list_sockets
    file /etc/os-release /usr/lib/os-release /etc/centos-release /proc/sys/kernel/hostname /proc/sys/kernel/osrelease \
        /proc/self/mountinfo /proc/net/route /proc/net/ipv6_route /proc/net/fib_trie /proc/net/if_inet6
    listing /etc/kubernetes/kubelet.conf /run/systemd/system
    find_python
    emit python 0 "$python"
}

# Prints "PID PARENT STATE NAME", leaving out kernel threads.
list_processes() {
    cat /proc/[0-9]*/stat 2>/dev/null | awk "$process_fields { show() }"
}

# The same as a reading, without a process of its own. It may not come: mawk exits at a process that ends as it is read.
# shellcheck disable=SC2034
list_processes_with_files() {
    more_paths='/proc/[0-9]*/stat'
    more_awk=$newline$process_fields' BEGIN {
        printf "\n%s begin 0 processes\n", nonce
        for (; i < ARGC; i++) { if ((getline <ARGV[i]) > 0) show(); close(ARGV[i]) }
        printf "\n%s end 0\n", nonce
    }'
}

# shellcheck disable=SC2016
process_fields='function show() {
    if ($0 !~ /^[0-9]+ \(/ || !match($0, /\(.*\) /)) return
    split(substr($0, RSTART + RLENGTH), field, " ")
    if (int(field[7] / 2097152) % 2 == 0) print $1, field[2], field[1], substr($0, RSTART + 1, RLENGTH - 3)
}'

# Prints "PROTOCOL ADDRESS:PORT INODE" for each socket that waits for peers, or what ss says of it. To print
# /proc/net/tcp, which has the listeners first, the kernel walks its whole table of connections. So it does for `ss -l`,
# but not when ss asks for this one state.
list_sockets() {
    if find_tool ss && ! is_unloaded net/ipv4/tcp_diag && find_udp_sockets && "$found" -tne state listening; then
        printf %s "$_udp"
        return
    fi 2>/dev/null
    awk 'BEGIN {
        for (i = 1; i < ARGC; i++) {
            path = "/proc/net/" ARGV[i]
            if ((getline <path) <= 0 && i == 1) exit 1
            while ((getline <path) > 0) {
                if (ARGV[i] ~ /tcp/ && $4 != "0A") break
                if ($4 == "0A" || $4 == "07") print substr(ARGV[i], 1, 3), $2, $10
            }
        }
    }' tcp tcp6 udp udp6
}

# Sets `_udp`. Fails at a long table, which bash would have the kernel print again for each line.
find_udp_sockets() {
    _udp='' _lines=0
    for _table in /proc/net/udp /proc/net/udp6; do
        [ -e "$_table" ] || continue
        while read -r _ _local _ _state _ _ _ _ _ _inode _; do
            [ $((_lines += 1)) -le 64 ] || return
            [ "$_state" != 07 ] || _udp="${_udp}udp $_local $_inode$newline"
        done <"$_table" || return
    done
}

addresses_up() {
    ip -o address show up
}
