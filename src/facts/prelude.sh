# The functions that every probe is built from. Probes gather text and judge nothing.
# gapcheck sets three variables first: `nonce` starts every frame of the reply, `scratch_name` names the private
# folder, and `slowness` multiplies a probe's own waits.
# shellcheck shell=sh disable=SC2154

LC_ALL=C
LANG=C
# What sudo left, and so what the installer's commands get.
# shellcheck disable=SC2034
given_path=$PATH
for _folder in /usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin; do
    case :$PATH: in *:$_folder:*) ;; *) PATH=$PATH:$_folder ;; esac
done
export LC_ALL LANG PATH
unset LANGUAGE CDPATH
umask 077
cd / || exit
newline='
'
pending=
wanted_files=
at_end=
more_awk=
more_paths=
may_be_busy=

# emit KEY CODE TEXT: a reading that the shell already has. Replies are batched to save packets, but the batch stays
# small, since each addition copies it.
emit() {
    pending="$pending$newline$nonce begin 0 $1$newline$3$newline$nonce end $2$newline"
    [ "${#pending}" -lt 2000 ] || flush
}

flush() {
    [ -z "$pending" ] || printf %s "$pending"
    pending=
}

# run KEY COMMAND...: the output (with standard error) and exit code of a program or function.
# Anything that can hang belongs here, even a mere test of a path that may be on a dead mount.
run() {
    run_for 5 "$@"
}

# run_for SECONDS KEY COMMAND...: gapcheck keeps the time. When it is up, `give_up` ends the request, which is then
# made again without what has been asked. A function that ends in `exec` saves a process.
run_for() {
    announce begin "$1" "$2" || return 0
    shift 2
    ("$@") 2>&1
    end_reading $?
}

# run_here SECONDS KEY COMMAND...: as run_for, and cheaper by a fork, for what runs on every node. The command must
# leave the shell's folder, options and environment as they were, and must not `exec`.
run_here() {
    announce begin "$1" "$2" || return 0
    shift 2
    "$@" 2>&1
    end_reading $?
}

end_reading() {
    pending="$newline$nonce end $1$newline"
}

# step SECONDS NAME FUNCTION...: as run_here, for a function that prints several readings by itself. Fails if it has
# hung before.
step() {
    announce step "$1" "$2" || return
    shift 2
    "$@"
}

announce() {
    case $asked in *"$newline$3$newline"*) return 1 ;; esac
    pending="$pending$newline$nonce $1 $2 $3$newline"
    flush
}

# end_descendants PID: asks first, because a killed chronyc leaves its socket behind, and a killed rpm its locks.
end_descendants() {
    _family=" $1 "
    for _signal in TERM 0 0 0 0 KILL; do
        find_living_descendants "$1"
        [ -n "$_living" ] || return 0
        # shellcheck disable=SC2086
        kill -s "$_signal" $_living
        sleep 0.1
    done
} 2>/dev/null

# Sets `_living`. `_family` remembers the members, so that an orphan still counts.
find_living_descendants() {
    _known=
    while [ "$_known" != "$_family" ]; do
        _known=$_family _living=
        for _stat in /proc/[0-9]*/stat; do
            read -r _line <"$_stat" || continue
            _pid=${_line%% *} _parent=${_line##*) ? }
            case $_family in
            *" $_pid "*) ;;
            *" ${_parent%% *} "*) _family="$_family$_pid " ;;
            *) continue ;;
            esac
            case $_line in "$1 "* | *") Z $_parent") ;; *) _living="$_living $_pid" ;; esac
        done
    done
}

# Succeeds when a folder above PATH is closed to us, so that not finding PATH proves nothing.
hidden() {
    _above=$1
    while case $_above in */*) _above=${_above%/*} ;; *) return 1 ;; esac; do
        [ ! -d "$_above/" ] || break
    done
    [ -x "$_above/" ] || return 0
    case $2 in pattern) [ ! -r "$_above/" ] ;; *) return 1 ;; esac
}

# file PATH...: the files' text, read together at the end of the request.
file() {
    for _path; do
        if [ -f "$_path" ]; then
            wanted_files=$wanted_files$_path$newline
        elif [ ! -e "$_path" ]; then
            if hidden "$_path" name; then emit "file:$_path" 13 ''; else emit "file:$_path" 2 ''; fi
        elif [ -d "$_path" ]; then
            emit "file:$_path" 13 ''
        else
            emit "file:$_path" 0 ''
        fi
    done
}

# listing PATTERN...: the paths that match each (quoted) pattern, dangling links included.
listing() {
    for _pattern; do
        _matches=
        _ifs=$IFS IFS=$newline
        for _match in $_pattern; do
            if [ -e "$_match" ] || [ -L "$_match" ]; then _matches=$_matches$_match$newline; fi
        done
        IFS=$_ifs
        case $_pattern in *[*?[]*) _kind=pattern ;; *) _kind=name ;; esac
        if [ -z "$_matches" ] && hidden "$_pattern" "$_kind"; then
            emit "listing:$_pattern" 13 ''
        else
            emit "listing:$_pattern" 0 "$_matches"
        fi
    done
}

# files PATTERN...: the listing, and the text of each regular file in it.
files() {
    for _each; do
        listing "$_each"
        while [ -n "$_matches" ]; do
            _match=${_matches%%"$newline"*}
            _matches=${_matches#*"$newline"}
            if [ -d "$_match" ]; then emit "file:$_match" 2 ''; else file "$_match"; fi
        done
    done
}

# All at once if that works. A file that hangs, or at which mawk exits because it opens and then cannot be read, must
# not cost the others.
# shellcheck disable=SC2086
read_wanted_files() {
    step 5 files print_files $wanted_files && return
    for _path in $wanted_files; do
        run_here 2 "file:$_path" print_file "$_path"
    done
}

print_file() {
    cat -- "$1" 2>/dev/null || return 13
}

# To save a process, a probe may add the program `more_awk`. From ARGV[i] on, it gets what the pattern `more_paths`
# matches.
# shellcheck disable=SC2086
print_files() {
    _count=$#
    set +f
    set -f -- "$@" $more_paths
    awk -v nonce="$nonce" -v count="$_count" 'BEGIN {
        for (i = 1; i <= count; i++) {
            if (seen[ARGV[i]]++) continue
            printf "\n%s begin 0 file:%s\n", nonce, ARGV[i]
            while ((status = (getline line <ARGV[i])) > 0) print line
            close(ARGV[i])
            printf "\n%s end %d\n", nonce, status < 0 ? 13 : 0
        }
    }'"$more_awk" "$@"
}

# command_line PID: one argument a line.
command_line() {
    run "command-line:$1" print_command_line "$1"
}

print_command_line() {
    exec tr '\0' '\n' <"/proc/$1/cmdline"
}

# find_tool NAME: sets `found` to the program's path, or fails.
find_tool() {
    _rest=$PATH:
    while [ -n "$_rest" ]; do
        found=${_rest%%:*}/$1
        _rest=${_rest#*:}
        if [ -f "$found" ] && [ -x "$found" ]; then return 0; fi
    done
    found=
    return 1
}

# tool NAME...: where each program is.
tool() {
    for _name; do
        find_tool "$_name"
        emit "tool:$_name" 0 "$found"
    done
}

# is_unloaded PATH: whether asking the kernel could make it load this module.
is_unloaded() {
    read -r _release </proc/sys/kernel/osrelease
    for _module in "/lib/modules/$_release/kernel/$1.ko"*; do
        if [ -e "$_module" ] && [ ! -d "/sys/module/${1##*/}" ]; then return 0; fi
    done
    return 1
}

# Sets `python` to an interpreter that Ansible would find too, or fails.
find_python() {
    for _name in python3 platform-python python2 python python2.7 \
        python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8 python3.7 python3.6; do
        if [ -x "/usr/bin/$_name" ]; then python=/usr/bin/$_name && return 0; fi
        if [ -x "/usr/libexec/$_name" ]; then python=/usr/libexec/$_name && return 0; fi
        if find_tool "$_name"; then python=$found && return 0; fi
    done
    python=
    return 1
}

# python_program TEXT: runs a program that, with its arguments, stays out of the process list.
python_program() {
    find_python || { echo 'no Python interpreter' && return 127; }
    printf %s "$1" | "$python" -B -E -S -
}

# Sets `rpmdb` to the main file of the rpm database, or fails. Asked about one that is absent, rpm would create it.
find_rpmdb() {
    for rpmdb in /var/lib/rpm/rpmdb.sqlite /usr/lib/sysimage/rpm/rpmdb.sqlite /var/lib/rpm/Packages \
        /var/lib/rpm/Packages.db /usr/lib/sysimage/rpm/Packages.db; do
        if [ -e "$rpmdb" ] || hidden "$rpmdb" name; then return 0; fi
    done
    rpmdb=
    return 1
}

# query_rpm ARGUMENT...: even a query by root writes to the database's side files, so "nobody" asks first. The
# plus signs spare the search for users and groups of that name.
query_rpm() {
    _answer=$(chroot --userspec=+65534:+65534 --groups=+65534 / rpm "$@" 2>&1)
    _code=$?
    case $_code:$_answer in
    127:* | *error:* | *chroot:*)
        if find_rpmdb; then
            rpm "$@" 2>&1
            return
        fi ;;
    esac
    [ -z "$_answer" ] || printf '%s\n' "$_answer"
    return "$_code"
}

# Sets `scratch` to a private folder with room in it, which is removed when the channel closes.
make_scratch() {
    for _parent in /var/tmp /tmp /dev/shm /run; do
        scratch=$_parent/gapcheck.$scratch_name
        if [ -d "$scratch" ] && [ ! -L "$scratch" ]; then
            # shellcheck disable=SC3067
            if [ -O "$scratch" ]; then return 0; else continue; fi
        fi
        mkdir "$scratch" || continue
        if echo >"$scratch/.room"; then return 0; fi
        rm -rf "$scratch"
    done 2>/dev/null
    echo 'no temporary folder can be written'
    return 1
}

# request ASKED: runs the function `requested` in the background, so that this shell keeps reading its input. ASKED has
# the keys to leave out, each between line ends.
request() {
    may_be_busy=1 asked=$1
    answer_request </dev/null 2>/dev/null &
}

# A probe may name in `at_end` a function that serves several of its calls at once. There, an unquoted variable splits
# into its lines and nothing else.
answer_request() {
    requested
    set -f
    IFS=$newline
    $at_end
    [ -z "$wanted_files" ] || read_wanted_files
    pending="$pending$newline$nonce done$newline"
    flush
}

# Nothing waits for a program that cannot be killed. What is printed between the two frames does not count.
give_up() {
    printf '\n%s stopping\n' "$nonce"
    end_descendants $$
    printf '\n%s stopped\n' "$nonce"
}

# The orderly end: every request is done, so nothing needs to be killed by force.
goodbye() {
    may_be_busy=
    exit 0
}

leave_nothing() {
    trap '' HUP INT PIPE TERM
    trap - EXIT
    [ -z "$may_be_busy" ] || end_descendants $$
    kill -s TERM 0
    for _parent in /var/tmp /tmp /dev/shm /run; do
        [ ! -d "$_parent/gapcheck.$scratch_name" ] || rm -rf "$_parent/gapcheck.$scratch_name"
    done
}
trap leave_nothing EXIT
# A terminal's hang-up may arrive when the exit trap has just begun, and a bare `exit` would cut that short.
trap 'leave_nothing; exit' HUP INT PIPE TERM
