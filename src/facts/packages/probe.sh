# The package manager's configuration, its locks, and what is installed. Nothing here uses the network.
# shellcheck shell=sh disable=SC2154

probe_repo() {
    repo_find_manager
    emit repo:manager 0 "$repo_manager $found"
    emit repo:environment-proxy 0 "${http_proxy:+http }${https_proxy:+https }${HTTPS_PROXY:+HTTPS }${all_proxy:+all}"
    case $repo_manager in
    none) ;;
    apt) repo_probe_apt ;;
    *) repo_probe_yum "$found" ;;
    esac
}

# Chooses as Ansible does where there are two: apt on Debian, and yum 3 on CentOS 7.
repo_find_manager() {
    # shellcheck disable=SC3013
    if [ -f /etc/debian_version ] && find_tool apt-get; then repo_manager=apt
    elif [ -d /usr/share/yum-cli ] && find_tool yum; then repo_manager=yum
    elif find_tool dnf && ! [ "$found" -ef /usr/bin/dnf5 ]; then repo_manager=dnf
    elif find_tool dnf5; then repo_manager=dnf5
    elif find_tool yum; then repo_manager=yum
    elif find_tool apt-get; then repo_manager=apt
    else repo_manager=none
    fi
}

repo_probe_apt() {
    file /etc/apt/sources.list
    files '/etc/apt/sources.list.d/*.list' '/etc/apt/sources.list.d/*.sources'
    listing '/var/lib/dpkg/updates/[0-9]*'
    run repo:apt-syntax apt-get indextargets --no-release-info --format ' ' -o Dir::Cache::pkgcache= \
        -o Dir::Cache::srcpkgcache= -o Dir::State::Lists=/nonexistent -o Dir::State::status=/dev/null \
        -o APT::Output-Version=0
    run_here 20 repo:installed repo_list_debs
    run repo:apt-hindrances repo_apt_hindrances
    repo_lock_inodes /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock /var/lib/apt/lists/lock /var/cache/apt/archives/lock
}

# Prints "hook NAME PROGRAM" for a hook that is one plain command whose program or interpreter is gone, and
# "folder PATH" for a folder of apt's that cannot be written. No hook is run, and none of its arguments is printed.
repo_apt_hindrances() {
    apt-config dump | while read -r repo_name repo_value; do
        repo_value=${repo_value#\"} repo_value=${repo_value%\";}
        case $repo_name in
        *-[Ii]nvoke:: | *-[Ii]nvoke-[Ss]uccess:: | *-[Ii]nstall-[Pp]kgs:: | AptCli::Hooks::Install::) ;;
        *) continue ;;
        esac
        repo_program=${repo_value%% *}
        case $repo_value in *[\|\;\`\$\(\{]* | *\& | if\ * | \!*) continue ;; esac
        case $repo_program in '' | *[=\"\']*) continue ;; esac
        repo_path=$(command -v "$repo_program")
        repo_first=
        case $repo_path in /*) [ ! -x "$repo_path" ] || read -r repo_first _ <"$repo_path" ;; esac
        case $repo_first in '#!/'*) repo_program=${repo_first#??} repo_path=${repo_first#??} ;; esac
        case $repo_path in /*) [ -x "$repo_path" ] && continue ;; ?*) continue ;; esac
        echo "hook ${repo_name%::} $repo_program"
    done
    eval "$(apt-config shell repo_lists Dir::State::Lists/d repo_archives Dir::Cache::Archives/d)"
    for repo_folder in "${repo_lists%/}" "${repo_archives%/}" /var/lib/dpkg; do
        # apt makes the last folder of a path by itself.
        [ -d "$repo_folder" ] || repo_folder=${repo_folder%/*}
        [ -w "$repo_folder" ] || echo "folder $repo_folder"
    done
}

# repo_probe_yum PROGRAM
repo_probe_yum() {
    if [ "$repo_manager" = yum ]; then
        file /etc/yum.conf /etc/yum/yum.conf /var/run/yum.pid
    else
        file /etc/dnf/dnf.conf /var/lib/dnf/rpmdb_lock.pid /var/cache/dnf/metadata_lock.pid \
            /var/cache/dnf/download_lock.pid
    fi
    if [ "$repo_manager" = dnf5 ]; then
        files '/usr/share/dnf5/libdnf.conf.d/*.conf' '/etc/dnf/libdnf5.conf.d/*.conf' \
            '/usr/share/dnf5/repos.override.d/*.repo' '/etc/dnf/repos.override.d/*.repo' '/usr/share/dnf5/repos.d/*.repo'
        repo_variables /usr/share/dnf5/vars.d
    fi
    files '/etc/yum.repos.d/*.repo' '/etc/yum/repos.d/*.repo' '/etc/distro.repos.d/*.repo' \
        '/etc/dnf/modules.d/*' '/etc/dnf/versionlock.*' '/etc/dnf/plugins/versionlock.*' \
        '/etc/yum/pluginconf.d/versionlock.*' /etc/yum/pluginconf.d/priorities.conf
    listing /etc/yum.repos.d
    repo_folder=/var/cache/$repo_manager
    [ -d "$repo_folder" ] || repo_folder=/var/cache
    [ ! -d "$repo_folder" ] || [ -w "$repo_folder" ] || emit repo:closed-cache 0 "$repo_folder"
    repo_variables /etc/yum/vars /etc/dnf/vars
    repo_interpreter "$1"
    repo_lock_inodes /var/lib/rpm/.rpm.lock /run/dnf/rpmtransaction.lock /var/lib/dnf/system-repo.lock
    if find_rpmdb; then run_here 20 repo:installed repo_list_rpms; else emit repo:installed 0 'exit 0'; fi
    [ -f /etc/dnf/vars/releasever ] || [ -f /etc/yum/vars/releasever ] || probe_repo_release
}

probe_repo_release() {
    repo_find_manager
    if find_rpmdb; then run_for 20 repo:release repo_release_packages; else emit repo:release 0 ''; fi
}

# repo_variables FOLDER...: "name=value" lines, a form in which a password is recognised and masked.
repo_variables() {
    for repo_folder; do
        repo_lines='' repo_code=0
        for repo_file in "$repo_folder"/*; do
            [ -f "$repo_file" ] || continue
            [ -r "$repo_file" ] || { repo_code=13 && continue; }
            IFS= read -r repo_value <"$repo_file"
            repo_lines=$repo_lines${repo_file##*/}=$repo_value$newline
        done
        emit "repo:variables:$repo_folder" "$repo_code" "$repo_lines"
    done
}

repo_environment() {
    exec awk 'BEGIN { for (name in ENVIRON) if (name ~ /^(DNF_VAR_|(DNF|YUM)[0-9]$)/) print name "=" ENVIRON[name] }'
}

# The Python that the manager's first line names, and the names under which the system has that same program.
repo_interpreter() {
    repo_first=
    [ "$repo_manager" = dnf5 ] || read -r repo_first <"$1"
    case $repo_first in '#!'*) ;; *) emit repo:interpreter 0 '' && return ;; esac
    repo_first=${repo_first#??}
    repo_first=${repo_first# }
    repo_first=${repo_first%% *}
    [ -x "$repo_first" ] || { emit repo:interpreter 2 "$repo_first" && return; }
    repo_lines=$repo_first
    for repo_file in /usr/bin/python2.7 /usr/bin/python3.6 /usr/bin/python3.7 /usr/bin/python3.9 /usr/bin/python3.11 \
        /usr/bin/python3.12 /usr/libexec/platform-python; do
        # shellcheck disable=SC3013
        if [ "$repo_file" -ef "$repo_first" ]; then repo_lines="$repo_lines $repo_file"; fi
    done
    emit repo:interpreter 0 "$repo_lines"
}

# /proc/locks names a file by its device and inode.
repo_lock_inodes() {
    for repo_file; do
        shift
        if [ -e "$repo_file" ]; then set -- "$@" "$repo_file"; fi
    done
    [ $# -gt 0 ] || { emit repo:lock-inodes 0 '' && return; }
    run_here 5 repo:lock-inodes stat -L -c '%i:%d %n' "$@"
    file /proc/locks
}

# Berkeley DB shows stale locks only to root.
repo_query_rpm() {
    set -- --nodigest --nosignature "$@"
    case $rpmdb in *.sqlite) query_rpm "$@" ;; *) rpm "$@" 2>&1 ;; esac
    echo "exit $?"
}

repo_list_rpms() {
    repo_query_rpm -qa --qf '= %{NAME} %{VERSION}-%{RELEASE} %{ARCH} ii\n%|PUBKEYS?{[%{PUBKEYS}\n]}|'
}

repo_list_debs() {
    # shellcheck disable=SC2016
    dpkg-query -W -f '= ${Package} ${Version} ${Architecture} ${db:Status-Abbrev}\n'
    echo "exit $?"
}

# What $releasever is taken from: "PACKAGE VERSION CAPABILITY ITS-VERSION" lines.
repo_release_packages() {
    repo_own=
    if [ "$repo_manager" = yum ]; then
        repo_own=$(sed -n -e 'y/,/ /' -e 's/^distroverpkg *[=:]//p' /etc/yum/yum.conf /etc/yum.conf 2>/dev/null)
    fi
    # shellcheck disable=SC2086
    repo_query_rpm -q --qf '[= %{=NAME} %{=VERSION} %{PROVIDENAME} %{PROVIDEVERSION}\n]' --whatprovides $repo_own \
        'system-release(releasever)' system-release 'distribution-release(releasever)' distribution-release \
        redhat-release | awk '$1 == "=" && !seen[$0]++'
}
