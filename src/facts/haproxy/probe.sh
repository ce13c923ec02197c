# HAProxy's configuration, as its process sees it. Called only where HAProxy runs or is expected.
# shellcheck shell=sh

# probe_haproxy PID PATH...: PID is 0 when it does not run.
probe_haproxy() {
    tool haproxy
    run "haproxy-config:$1" print_haproxy_config "$@"
    run "haproxy-validation:$1" validate_haproxy_config "$@"
}

# Goes where the process looked for its files. Sets `root` when it runs in a container.
enter_haproxy_view() {
    root=
    [ "$1" != 0 ] || return 0
    if [ -r "/proc/$1/root/" ] && [ "$(readlink "/proc/$1/ns/mnt")" != "$(readlink /proc/self/ns/mnt)" ]; then
        # A process that has since gone into its chroot no longer sees them.
        if [ -e "/proc/$1/root/$2" ]; then root=/proc/$1/root/; fi
    fi
    case $2 in /*) return 0 ;; esac
    cd "/proc/$1/cwd" 2>/dev/null && [ -e "$2" ] && return 0
    cd "$(tr '\0' '\n' <"/proc/$1/environ" | sed -n 's/^PWD=//p')" || return 0
}

# Exits with 2 when a file does not exist.
print_haproxy_config() {
    enter_haproxy_view "$@"
    shift
    for _path; do
        if [ -d "$root$_path" ]; then
            if hidden "$root$_path/*" pattern; then return 1; fi
            # The unit of Red Hat's package names a folder that is empty.
            for _file in "$root$_path"/*.cfg; do
                [ ! -f "$_file" ] || awk 1 <"$_file" || return 1
            done
        elif [ -e "$root$_path" ] || hidden "$_path" name; then
            awk 1 <"$root$_path" || return 1
        else
            return 2
        fi
    done
}

# Exits with 127 when the program or its files are out of reach. Any user can start a process of that name, so its
# program and its configuration, which may load Lua, get no more rights than it has already.
validate_haproxy_config() {
    enter_haproxy_view "$@"
    [ -z "$root" ] || return 127
    _program=haproxy _owner=0:0
    if [ "$1" != 0 ]; then
        # shellcheck disable=SC3067
        [ -O "/proc/$1" ] || _owner=$(stat -c %u:%g "/proc/$1") || return 127
        _running=$(readlink "/proc/$1/exe")
        case ${_running##*/} in
        haproxy) _program=$_running ;;
        haproxy* | '') ;;
        *) return 127 ;;
        esac
    fi
    shift
    for _path; do
        set -- "$@" -f "$_path"
        shift
    done
    case $_owner in 0:*) "$_program" -c "$@"; return ;; esac
    # shellcheck disable=SC2016
    _said=$(chroot --userspec="$_owner" --groups="${_owner#*:}" / \
        sh -c 'cd "$0" 2>/dev/null; exec "$@"' "$PWD" "$_program" -c "$@" 2>&1)
    _code=$?
    printf '%s\n' "$_said"
    # HAProxy read its files before it gave up root.
    case $_said in *[Pp]ermi* | *'annot open'* | *'ould not open'* | *'nable to '*) return 127 ;; esac
    return "$_code"
}

# look_up_backend NAME
look_up_backend() {
    run "backend:$1" getent ahosts -- "$1"
}
