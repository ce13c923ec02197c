# Which container runtimes are installed, and how they are configured and started.
# shellcheck shell=sh disable=SC2154

probe_runtime() {
    file /etc/docker/daemon.json /etc/containerd/config.toml /etc/containers/storage.conf
    for _daemon in dockerd containerd crio; do
        tool "$_daemon"
        [ -z "$found" ] || runtime_version "$found"
    done
    for _unit in docker containerd crio; do
        for _folder in /etc /run /usr/local/lib /usr/lib /lib; do
            file "$_folder/systemd/system/$_unit.service"
            files "$_folder/systemd/system/$_unit.service.d/*.conf"
        done
    done
    file /etc/sysconfig/docker /etc/sysconfig/docker-storage /etc/sysconfig/docker-network /etc/default/docker
}

# runtime_version PROGRAM
runtime_version() {
    case $1 in /usr/*) [ -e "$1" ] || hidden "$1" name || { emit "version:$1" 127 '' && return; } ;; esac
    run "version:$1" print_runtime_version "$1"
}

# Any user can start a process with a daemon's name, so its program gets no more rights than it has already.
print_runtime_version() {
    # shellcheck disable=SC3067
    if [ "$1" != "${1#/proc/}" ] && [ ! -O "${1%/exe}" ]; then
        _owner=$(stat -c %u:%g "${1%/exe}") || return
        exec chroot --userspec="$_owner" --groups="${_owner#*:}" / "$1" --version
    fi
    exec "$1" --version
}

# runtime_process PID: its arguments, and only those of its variables that hold no credential outside a URL.
runtime_process() {
    command_line "$1"
    run "runtime-environment:$1" print_runtime_environment "$1"
}

print_runtime_environment() {
    [ -r "/proc/$1/environ" ] || return 13
    tr '\0' '\n' <"/proc/$1/environ" | grep -iE '^((https?|no|all)_proxy|DOCKER_DRIVER|SSL_CERT_(FILE|DIR))='
    return 0
}
