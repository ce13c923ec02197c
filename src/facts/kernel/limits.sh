# How much of a limit is used up.
# shellcheck shell=sh

# Prints the folder of descriptors that holds each inotify instance of root's. Only a find that knows these options
# prints the first line; its exit code says nothing, since processes end as they are read.
list_inotify_instances() {
    find /proc/self/status /proc/[0-9]*/fd -maxdepth 1 -name status -printf 'start\n' \
        -o -lname anon_inode:inotify -user 0 -printf '%h\n' 2>/dev/null
    return 0
}
