# Which processes belong to a container, not to the node.
# shellcheck shell=sh disable=SC3013

# A cluster's own daemons share the node's network even as pods, so the network namespace tells. Without root, only
# the user's own processes show theirs.
probe_containers() {
    _contained=
    for _process in /proc/[0-9]*; do
        if ! [ "$_process/ns/net" -ef /proc/self/ns/net ] && [ -e "$_process/ns/net" ]; then
            _contained=$_contained${_process#/proc/}' '
        fi
    done
    emit contained-processes 0 "$_contained"
}
