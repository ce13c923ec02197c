# What the running container runtimes say of themselves.
# shellcheck shell=sh

# docker_info SOCKET: asked only of a running daemon, because a connection to docker.socket starts a stopped one.
docker_info() {
    if find_tool curl; then
        curl -q -sS --noproxy '*' --unix-socket "$1" http://localhost/info
        _asked=$?
        # 2: this curl is too old for --unix-socket.
        [ "$_asked" = 2 ] || return "$_asked"
    fi
    DOCKER_CONFIG=/nonexistent docker -H "unix://$1" info --format '{{json .}}'
}

# containerd_plugins SOCKET
containerd_plugins() {
    ctr --address "$1" plugins ls
}
