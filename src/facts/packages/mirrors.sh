# Runs of the package manager that ask its repositories, and write only to the scratch folder.
# shellcheck shell=sh disable=SC2154

# Sets `repo_work` to a new folder, and sends temporary files there.
repo_make_workplace() {
    make_scratch || return
    repo_work=$scratch/$1
    mkdir -m 755 "$repo_work" && mkdir -m 1777 "$repo_work/tmp" || return
    export TMPDIR="$repo_work/tmp" PYTHONDONTWRITEBYTECODE=1
}

# repo_stage [NAME TEXT]... -- ...: puts what the installer will have written into the workplace, and sets
# `repo_staged` to the number of arguments that this took. A NAME after "link:" stands for the node's own file TEXT.
repo_stage() {
    repo_staged=1
    mkdir "$repo_work/repos" || return
    while [ "$1" != -- ]; do
        case $1 in
        link:*) ln -s "$2" "$repo_work/${1#link:}" ;;
        environment:*) export "${1#environment:}=$2" ;;
        *) printf '%s\n' "$2" >"$repo_work/$1" ;;
        esac || return
        repo_staged=$((repo_staged + 2))
        shift 2
    done
}

# repo_prepare_apt FOLDER TIMEOUT RETRIES [NAME TEXT]... -- ...
# apt keeps its own settings, but for the places that it writes to and the hooks that would change the node.
repo_prepare_apt() {
    repo_make_workplace "$1" || return
    repo_timeout=$(($2 * slowness)) repo_retries=$3
    shift 3
    repo_stage "$@" && : >"$repo_work/conf" || return
    # apt downloads and checks signatures as the user _apt, who must be able to pass.
    chmod 711 "$scratch"
    umask 022
    mkdir -p "$repo_work/lists/partial" "$repo_work/archives/partial"
    {
        printf '#clear %s;\n' APT::Update::Pre-Invoke APT::Update::Post-Invoke APT::Update::Post-Invoke-Success \
            APT::Update::Post-Invoke-Stats APT::Install::Pre-Invoke APT::Install::Post-Invoke-Success AptCli::Hooks \
            DPkg::Pre-Invoke DPkg::Post-Invoke
        printf '%s "%s";\n' Dir::State::Lists "$repo_work/lists" Dir::Cache::Archives "$repo_work/archives" \
            Dir::Log "$repo_work" Dir::Cache::pkgcache '' Dir::Cache::srcpkgcache '' Debug::NoLocking true \
            Acquire::Retries "$repo_retries" Dir::Bin::Methods::cdrom false quiet 1 APT::Output-Version 0 \
            Acquire::http::Timeout "$repo_timeout" Acquire::https::Timeout "$repo_timeout" \
            Acquire::ftp::Timeout "$repo_timeout"
        # The trial fetches these too: an update fails on a mirror that lists one and lacks it.
        [ "${repo_work##*/}" = trial ] || printf 'Acquire::IndexTargets::%s::DefaultEnabled "false";\n' deb-src::Sources \
            deb::Translations deb::DEP-11 deb::DEP-11-icons deb::DEP-11-icons-small deb::CNF deb::Contents-deb
    } >>"$repo_work/conf"
    for repo_scheme in http https; do
        [ -f "$repo_work/proxy-$repo_scheme" ] || continue
        apt-config dump | grep -qi "Acquire::$repo_scheme::proxy" ||
            cat "$repo_work/proxy-$repo_scheme" >>"$repo_work/conf"
    done
    if [ -f "$repo_work/added.list" ]; then
        cat /etc/apt/sources.list >>"$repo_work/added.list" 2>/dev/null
        echo "Dir::Etc::SourceList \"$repo_work/added.list\";" >>"$repo_work/conf"
    fi
    [ ! -f "$repo_work/keys" ] || repo_fetch_apt_keys
}

# Trusts the keys that the installer will fetch, beside the node's own. Each line of `keys` is "NAME URL".
repo_fetch_apt_keys() {
    mkdir "$repo_work/trusted"
    cp -p /etc/apt/trusted.gpg.d/* "$repo_work/trusted" 2>/dev/null
    echo "Dir::Etc::TrustedParts \"$repo_work/trusted\";" >>"$repo_work/conf"
    while read -r repo_name repo_url; do
        repo_file=$repo_work/tmp/key-$repo_name
        if ! repo_said=$(/usr/lib/apt/apt-helper -c "$repo_work/conf" download-file "$repo_url" "$repo_file" 2>&1); then
            printf '%s\n' "$repo_said" | sed -n "s/^E: /@@key $repo_name /p"
        elif grep -q 'BEGIN PGP' "$repo_file"; then cat "$repo_file" >"$repo_work/trusted/added-$repo_name.asc"
        else cat "$repo_file" >"$repo_work/trusted/added-$repo_name.gpg"
        fi
    done <"$repo_work/keys"
}

# repo_apt_releases_after SECONDS FOLDER TIMEOUT RETRIES [NAME TEXT]... --:
# fetches and verifies each source's Release file, and no index.
# The checksums tell which nodes are alike.
repo_apt_releases_after() {
    [ "$1" = 0 ] || sleep "$1"
    shift
    repo_prepare_apt "$@" || return 125
    apt-get -c "$repo_work/conf" -o Acquire::IndexTargets::deb::Packages::DefaultEnabled=false \
        -o Dir::State::status=/dev/null update
    repo_code=$?
    cd "$repo_work/lists" || return 125
    echo '@@checksums'
    cksum ./*Release /etc/apt/apt.conf /etc/apt/apt.conf.d/* /etc/apt/preferences /etc/apt/preferences.d/* \
        /var/lib/dpkg/arch 2>/dev/null
    return "$repo_code"
}

# repo_apt_indexes LINES [NAME TEXT]... --:
# for sources that have no Release file, the index is all there is to ask for.
repo_apt_indexes() {
    repo_lines=$1
    shift
    repo_prepare_apt indexes 8 1 "$@" || return 125
    (umask 077 && printf '%s\n' "$repo_lines" >"$repo_work/sources.list")
    apt-get -c "$repo_work/conf" -o Dir::Etc::SourceList="$repo_work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::status=/dev/null update
}

# repo_trial_apt PROGRAM PINNED_NAMES RETRIES PAUSES BUSY [NAME TEXT]... -- [PACKAGE...]:
# resolves and downloads, and installs nothing. Exit code 125 is our own.
repo_trial_apt() {
    repo_program=$1 repo_pinned=$2 repo_retries=$3 repo_pauses=$4 repo_busy=$5
    shift 5
    repo_prepare_apt trial 30 "$repo_retries" "$@" || return 125
    shift "$repo_staged"
    # Older versions of apt do not ask a busy server again by themselves.
    for repo_pause in $repo_pauses ''; do
        repo_said=$("$repo_program" -c "$repo_work/conf" update 2>&1)
        [ -n "$repo_pause" ] || break
        printf %s "$repo_said" | grep -qE "^E: Failed to fetch .*  ($repo_busy) " || break
        sleep "$repo_pause"
    done
    printf '%s\n' "$repo_said"
    echo '@@install'
    "$repo_program" -c "$repo_work/conf" -y --download-only install "$@"
    repo_code=$?
    if [ "$repo_code" != 0 ]; then
        echo '@@versions'
        apt-cache -c "$repo_work/conf" policy "$@" 2>/dev/null | awk '/^[^ ]/ { name = $1 } NF == 2 && $2 ~ /^-[0-9]/ { print "@@pinned", name }'
    fi
    if [ -n "$repo_pinned" ] && [ "$repo_code" != 0 ]; then
        # shellcheck disable=SC2086
        apt-cache -c "$repo_work/conf" madison $repo_pinned 2>/dev/null
    fi
    return "$repo_code"
}

# repo_trial_yum FOLDER MANAGER PROGRAM TIMEOUT DISABLED_IDS ENABLED_IDS PINNED_NAMES [NAME TEXT]... -- [PACKAGE...]:
# the same for yum and dnf.
repo_trial_yum() {
    repo_make_workplace "$1" || return 125
    repo_manager=$2 repo_program=$3 repo_timeout=$4 repo_disabled=$5 repo_enabled=$6 repo_pinned=$7
    shift 7
    repo_stage "$@" || return 125
    shift "$repo_staged"
    repo_use_copy_of_rpmdb
    # dnf names its cache after a repository's address, so one node's trials can share it.
    repo_cache=$scratch/cache
    [ "$repo_manager" != yum ] || { repo_cache=$repo_work/cache && repo_copy_yum_conf; }
    mkdir "$repo_work/rpms"
    if [ $# -gt 0 ]; then repo_run_yum install --downloadonly "$@"
    elif [ "$repo_manager" = yum ]; then repo_run_yum makecache fast
    else repo_run_yum makecache
    fi
    repo_code=$?
    echo '@@signatures'
    find "$repo_work/rpms" "$repo_cache" -name '*.rpm' -type f -exec rpm -qp --nosignature --qf \
        '%{NAME} %{ARCH} %{RSAHEADER:pgpsig} %{DSAHEADER:pgpsig} %{SIGPGP:pgpsig} %{SIGGPG:pgpsig}\n' {} + 2>/dev/null
    # yum 3 succeeds as long as one of the names matches.
    if [ -n "$repo_pinned" ] && { [ "$repo_code" != 0 ] || [ "$repo_manager" = yum ]; }; then
        echo '@@versions'
        # shellcheck disable=SC2086
        repo_run_yum -q list --showduplicates $repo_pinned 2>/dev/null
    fi
    return "$repo_code"
}

repo_run_yum() {
    if [ "$1" != -q ] && [ "$repo_manager" = yum ]; then set -- --downloaddir="$repo_work/rpms" "$@"
    elif [ "$1" != -q ]; then set -- --setopt=destdir="$repo_work/rpms" "$@"
    fi
    [ -z "$repo_enabled" ] || set -- --enablerepo="$repo_enabled" "$@"
    [ -z "$repo_disabled" ] || set -- --disablerepo="$repo_disabled" "$@"
    [ ! -e "$repo_work/repos/0000.repo" ] || set -- --setopt=reposdir="$repo_work/repos" "$@"
    [ ! -s "$repo_work/main.conf" ] || set -- --config="$repo_work/main.conf" "$@"
    set -- -y --nogpgcheck --setopt=cachedir="$repo_cache" --setopt=timeout="$repo_timeout" \
        --setopt=persistdir="$repo_work/state" "$@"
    case $repo_manager in
    dnf5) set -- --setopt=system_cachedir="$repo_cache" --setopt=logdir="$repo_work" --setopt=skip_broken=0 "$@" ;;
    dnf) set -- --setopt=logdir="$repo_work" --setopt=strict=1 --disableplugin=subscription-manager,product-id "$@" ;;
    yum) set -- --setopt=logfile="$repo_work/log" --setopt=exit_on_lock=1 --setopt=skip_broken=0 \
        --disableplugin=subscription-manager,product-id "$@" ;;
    esac
    "$repo_program" "$@"
}

# yum 3 makes its folders and its log before it applies --setopt. A copy would lose a relative include.
repo_copy_yum_conf() {
    for repo_file in "$repo_work/main.conf" /etc/yum/yum.conf /etc/yum.conf; do [ ! -f "$repo_file" ] || break; done
    ! grep -q '^include *=' "$repo_file" && sed -r -e '/^(persistdir|logfile) *[=:]/d' \
        -e "/^\[main\]/a persistdir=$repo_work/state\nlogfile=$repo_work/log" "$repo_file" >"$repo_work/yum.conf" &&
        mv "$repo_work/yum.conf" "$repo_work/main.conf"
}

# dnf would create a database that is absent, and touch SQLite's side files.
repo_use_copy_of_rpmdb() {
    find_rpmdb
    mkdir "$repo_work/rpmdb"
    case $rpmdb in
    '') ;;
    *.sqlite) cp "$rpmdb"* "$repo_work/rpmdb" 2>/dev/null || { rm -rf "$repo_work/rpmdb" && return; } ;;
    *) return ;;
    esac
    echo "%_dbpath $repo_work/rpmdb" >"$repo_work/.rpmmacros"
    export HOME="$repo_work"
    unset XDG_CONFIG_HOME
}
