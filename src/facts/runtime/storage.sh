# What decides a runtime's storage driver: the kernel, the file system's features and earlier data.
# shellcheck shell=sh

probe_docker_storage() {
    file /proc/filesystems
    read -r _release </proc/sys/kernel/osrelease
    _modules=
    for _module in overlay aufs; do
        for _file in "/lib/modules/$_release"/kernel/*/"$_module"*/"$_module".ko*; do
            [ ! -f "$_file" ] || _modules="$_modules $_module"
        done
    done
    emit storage-modules 0 "$_modules"
}

# superblock DEVICE OFFSET: feature bits, which need neither xfsprogs nor Python. It holds no data of any file.
superblock() {
    if [ -b "$1" ]; then run "superblock:$1" od -An -v -tu1 -j "$2" -N 224 "$1"; else emit "superblock:$1" 2 ''; fi
}

# driver_data ROOT DRIVER...: the drivers whose folders are not empty.
driver_data() {
    run_here 5 "driver-data:$1" print_driver_data "$@"
}

print_driver_data() {
    _root=$1
    shift
    if hidden "$_root/." name; then return 13; fi
    for _driver; do
        if hidden "$_root/$_driver/*" pattern && [ -d "$_root/$_driver" ]; then return 13; fi
        for _entry in "$_root/$_driver"/*; do
            [ ! -e "$_entry" ] || echo "$_driver"
            break
        done
    done
}

xfs_geometry() {
    xfs_info "$1"
}
