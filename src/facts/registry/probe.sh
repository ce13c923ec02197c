# Which images the runtime holds. Each search for one exits with 0 for yes and 1 for no.
# shellcheck shell=sh disable=SC2154

# containerd_default_sandbox PROGRAM
containerd_default_sandbox() {
    "$1" config default | grep -E '^ *sandbox(_image)? *='
}

# containerd_holds_image SOCKET IMAGE
containerd_holds_image() {
    _images=$(ctr --address "$1" --namespace k8s.io images list --quiet) || return 2
    case $newline$_images$newline in *"$newline$2$newline"*) return 0 ;; esac
    return 1
}

# docker_holds_image IMAGE: without root's own settings, whose context may be another machine's daemon.
docker_holds_image() {
    _images=$(DOCKER_CONFIG=/nonexistent docker image list --quiet -- "$1") || return 2
    [ -n "$_images" ]
}

# index_mentions_image FOLDER PATTERN TEXT: searches a stopped runtime's own records, without starting it.
index_mentions_image() {
    if hidden "$1/$2" pattern; then return 2; fi
    for _index in "$1"/$2; do
        if [ -f "$_index" ]; then
            grep -qF -e "$3" "$_index"
            _mentions=$?
            [ "$_mentions" = 1 ] || return "$_mentions"
        fi
    done
    return 1
}

containerd_images() {
    ctr --namespace k8s.io images list --quiet
}

docker_images() {
    DOCKER_CONFIG=/nonexistent docker image list --format '{{.Repository}}:{{.Tag}}'
}
