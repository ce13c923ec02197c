# What would stand in the way of installing Docker's packages.
# shellcheck shell=sh disable=SC2154

probe_podman() {
    tool podman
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

# conflicting_packages PACKAGE...: those that are installed.
conflicting_packages() {
    query_rpm -q --qf 'installed %{NAME}\n' "$@"
}
