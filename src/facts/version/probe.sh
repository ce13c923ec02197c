# The version of a running Kubernetes program.
# shellcheck shell=sh

# print_version_of PID: the program may lie in a container, or have been replaced on disk.
print_version_of() {
    "/proc/$1/exe" --version
}

# The running program goes by the name under which it is called.
print_k3s_version() {
    k3s --version
}
