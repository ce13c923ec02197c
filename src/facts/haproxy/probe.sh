# HAProxy's configuration, as its process sees it. Called only where HAProxy runs or is expected.
# Any user can start a process of that name, with any path after -f, and a configuration can load Lua. So the files are
# read, and the program is run, with no more rights than the process has already.
# shellcheck shell=sh disable=SC2016,SC3013,SC3067

# probe_haproxy PID USUAL PATH...: PID is 0 when it does not run. USUAL is the path that the profile names.
probe_haproxy() {
    tool haproxy
    run "haproxy-config:$1" in_haproxy_view print_haproxy_config "$@"
    run "haproxy-validation:$1" in_haproxy_view validate_haproxy_config "$@"
}

# read_ids PID: sets `uid`, `gid` and `groups`. They are the real ones, which a set-user-ID program does not change.
read_ids() {
    uid=
    while read -r _field _first _rest; do
        case $_field in
        Uid:) uid=$_first ;;
        Gid:) gid=$_first groups=$_first ;;
        Groups:) for _group in $_first $_rest; do groups=$groups,$_group; done ;;
        esac
    done <"/proc/$1/status"
    [ -n "$uid" ]
}

# as_owner COMMAND...: runs it with the ids that read_ids set, or exits with 13.
as_owner() {
    case $own_uid:$uid in
    "$uid:$uid" | *:0) "$@" ;;
    0:*) chroot --userspec="$uid:$gid" --groups="$groups" / "$@" ;;
    *) return 13 ;;
    esac
}

# in_haproxy_view FUNCTION PID USUAL PATH...: calls the function with the paths by which we reach the process's files.
# Sets the ids for as_owner, `program`, `folder`, and `is_foreign` when the program or the files are not the node's own.
in_haproxy_view() {
    _function=$1 _pid=$2 _usual=$3 program=haproxy folder=/ is_foreign=''
    shift 3
    read_ids self || return 126
    own_uid=$uid
    [ "$_pid" != 0 ] || { "$_function" "$@"; return; }
    _process=/proc/$_pid
    read_ids "$_pid" || return 126
    identify_haproxy
    for _path; do
        shift
        case $_path in /*) ;; *) find_haproxy_folder "$_path"; _path=${folder%/}/$_path ;; esac
        # A process that has since gone into its chroot no longer sees its files.
        if [ -e "$_process/root$_path" ] && ! [ "$_process/root$_path" -ef "$_path" ] &&
            ! [ "$_process/ns/mnt" -ef /proc/self/ns/mnt ]; then
            exec 5<"$_process/root/"
            is_foreign=1 _path=/proc/self/fd/5$_path
        fi
        set -- "$@" "$_path"
    done
    # Root in a container is not root on the node, to which a link in there could lead.
    if [ -n "$is_foreign" ] && [ "$uid:$own_uid" = 0:0 ]; then uid=$(id -u nobody) gid=$(id -g nobody) groups=$gid; fi
    [ -n "$uid" ] || return 126
    # HAProxy reads its files before it gives up root. For the usual one we have the profile's word, not just its own.
    if [ "$*" = "$_usual" ] && [ "$uid" != 0 ] && { [ -O "$1" ] || [ "$own_uid" != 0 ]; } && ! as_owner test -r "$1"; then
        uid=$own_uid program=haproxy
    fi
    "$_function" "$@"
}

# A mount namespace does not make a container: systemd gives Debian's unit one. A root folder of its own does.
identify_haproxy() {
    if [ -e "$_process/root/" ] && ! [ "$_process/root" -ef / ]; then
        [ "$_process/root" -ef "$(readlink "$_process/root")" ] || is_foreign=1
    fi
    _running=$(readlink "$_process/exe")
    case ${_running##*/} in
    haproxy-systemd* | '') ;;
    haproxy*) if [ "$_process/exe" -ef "$_running" ]; then program=$_running; fi ;;
    *) is_foreign=1 ;;
    esac
}

# find_haproxy_folder RELATIVE-PATH: sets `folder` to where the process was started, which a daemon may have left.
find_haproxy_folder() {
    folder=$(readlink "$_process/cwd")
    [ -e "$_process/cwd/$1" ] || folder=$(tr '\0' '\n' <"$_process/environ" | sed -n 's/^PWD=//p')
    case $folder in /*) ;; *) folder=/ ;; esac
} 2>/dev/null

# Exits with 2 when a file does not exist, and with 13 when the process's user may not read it.
print_haproxy_config() {
    for _path; do
        if [ ! -e "$_path" ] && ! hidden "$_path" name; then
            [ -z "$is_foreign" ] || return 13
            return 2
        fi
    done
    # The unit of Red Hat's package names a folder that is empty.
    as_owner sh -c 'show() { [ -f "$1" ] && [ -r "$1" ] || exit 13; awk 1 <"$1" || exit 1; }
        for path; do
            [ -d "$path" ] || { show "$path"; continue; }
            [ -r "$path" ] && [ -x "$path" ] || exit 13
            for file in "$path"/*.cfg; do [ ! -f "$file" ] || show "$file"; done
        done' sh "$@"
}

# Exits as `haproxy -c` does; with 3 for a foreign process, and with 13 when its user's rights are not enough.
validate_haproxy_config() {
    [ -z "$is_foreign" ] || return 3
    for _path; do
        shift
        set -- "$@" -f "$_path"
    done
    _said=$(as_owner sh -c 'cd "$0" 2>/dev/null; exec "$@"' "$folder" "$program" -c "$@" 2>&1)
    _code=$?
    as_owner "$program" -v 2>/dev/null | sed -n 's/^HA-*Proxy version \([0-9.]*\).*/version \1/p'
    printf '%s\n' "$_said"
    if [ "$_code" = 1 ] && [ "$uid" != 0 ]; then
        case $_said in *[Pp]ermi* | *'annot open'* | *'ould not open'* | *'nable to '*) return 13 ;; esac
    fi
    return "$_code"
}

# look_up_backend NAME
look_up_backend() {
    run "backend:$1" getent ahosts -- "$1"
}
