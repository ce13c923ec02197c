# Who holds a port that the cluster needs. Called only when one is taken.
# shellcheck shell=sh

# port_holders INODE...
port_holders() {
    run port-holders list_port_holders "$@"
    run rehearsal-lock grep -c @gapcheck-rehearsal /proc/net/unix
    run sockets-again list_sockets
}

# Prints "INODE PID". Fails if it sees no process, since no line would then mean that the kernel holds the socket.
list_port_holders() {
    # shellcheck disable=SC2012
    ls -l /proc/[0-9]*/fd/ 2>/dev/null | awk -v inodes=" $* " '
        /^\/proc\// { split($0, part, "/") }
        $NF ~ /^socket:/ { gsub(/[^0-9]/, "", $NF); if (index(inodes, " " $NF " ")) print $NF, part[3] }
        END { exit part[3] == "" }'
}
