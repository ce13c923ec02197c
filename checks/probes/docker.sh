# What the container runtimes say of themselves, and what would stand in the way of installing one.
# shellcheck shell=sh disable=SC2154

probe_docker() {
    tool ctr cri-dockerd podman
    _podman=$found
    _shim=
    if [ -n "$_podman" ] && find_tool docker && starts_podman "$found" "$_podman"; then _shim=$found; fi
    emit podman-as-docker 0 "$_shim"
}

# starts_podman PROGRAM PODMAN: whether the one is a link to the other, or a short script that calls it.
starts_podman() {
    # shellcheck disable=SC3013
    if [ "$1" -ef "$2" ]; then return 0; fi
    head -c 1024 "$1" | grep -q '^[^#]*podman'
}

# docker_info SOCKET: asked only of a running daemon, because a connection to docker.socket starts a stopped one.
docker_info() {
    run docker-info ask_docker_info "$1"
}

ask_docker_info() {
    if find_tool curl; then
        curl -q -sS --noproxy '*' --unix-socket "$1" http://localhost/info
        _asked=$?
        # 2: this curl is too old for --unix-socket.
        [ "$_asked" = 2 ] || return "$_asked"
    fi
    DOCKER_CONFIG=/nonexistent docker -H "unix://$1" info --format '{{json .}}'
}

# rivals PACKAGE...: those that are installed.
rivals() {
    run rivals query_rpm -q --qf 'installed %{NAME}\n' "$@"
}

unit_state() {
    systemctl show --property=ActiveState,SubState,Result,ExecMainStatus "$1"
}

unit_log() {
    journalctl --no-pager -q -o cat -n 30 -u "$1"
}

containerd_plugins() {
    ctr --address "$1" plugins ls
}

kubelet_cgroup_driver() {
    sed -n 's/^cgroupDriver: *//p' -- "$1"
}
