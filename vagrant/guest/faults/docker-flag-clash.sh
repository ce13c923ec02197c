# docker.config: daemon.json sets "hosts", and so does the unit with -H
# skip: the trials install on containerd
# shellcheck shell=sh

on() {
    need_docker
    stop_runtimes
    write /etc/docker/daemon.json '{"hosts": ["unix:///var/run/docker.sock"]}'
}

off() {
    stop_runtimes
}
