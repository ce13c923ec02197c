# Runs of the package manager that ask its repositories, and write only to the scratch folder.
# shellcheck shell=sh disable=SC2154

# Sets `repo_work` to a new folder, and sends temporary files there.
repo_make_workplace() {
    make_scratch || return
    repo_work=$scratch/$1
    mkdir -m 755 "$repo_work" && mkdir -m 1777 "$repo_work/tmp" || return
    export TMPDIR="$repo_work/tmp" PYTHONDONTWRITEBYTECODE=1
}

# apt keeps its own settings, but for the places that it writes to and the hooks that would change the node.
repo_prepare_apt() {
    repo_make_workplace "$1" || return
    # apt downloads and checks signatures as the user _apt, who must be able to pass.
    chmod 711 "$scratch"
    umask 022
    mkdir -p "$repo_work/lists/partial" "$repo_work/archives/partial"
    printf '#clear %s;\n' APT::Update::Pre-Invoke APT::Update::Post-Invoke APT::Update::Post-Invoke-Success \
        APT::Update::Post-Invoke-Stats APT::Install::Pre-Invoke APT::Install::Post-Invoke-Success AptCli::Hooks \
        DPkg::Pre-Invoke DPkg::Post-Invoke >"$repo_work/conf"
    printf '%s "%s";\n' Dir::State::Lists "$repo_work/lists" Dir::Cache::Archives "$repo_work/archives" \
        Dir::Log "$repo_work" Dir::Cache::pkgcache '' Dir::Cache::srcpkgcache '' Debug::NoLocking true \
        Acquire::Retries 0 Acquire::Languages none Dir::Bin::Methods::cdrom false quiet 1 APT::Output-Version 0 \
        Acquire::http::Timeout "$2" Acquire::https::Timeout "$2" Acquire::ftp::Timeout "$2" >>"$repo_work/conf"
    printf 'Acquire::IndexTargets::%s::DefaultEnabled "false";\n' deb-src::Sources deb::Translations deb::DEP-11 \
        deb::DEP-11-icons deb::DEP-11-icons-small deb::CNF deb::Contents-deb >>"$repo_work/conf"
}

# repo_apt_releases FOLDER: fetches and verifies each source's Release file, and no index.
# The checksums tell which nodes are alike.
repo_apt_releases() {
    repo_prepare_apt "$1" 8 || return 125
    apt-get -c "$repo_work/conf" -o Acquire::IndexTargets::deb::Packages::DefaultEnabled=false \
        -o Dir::State::status=/dev/null update
    repo_code=$?
    cd "$repo_work/lists" || return 125
    echo '@@checksums'
    cksum ./*Release /etc/apt/apt.conf /etc/apt/apt.conf.d/* /etc/apt/preferences /etc/apt/preferences.d/* \
        /var/lib/dpkg/arch 2>/dev/null
    return "$repo_code"
}

# repo_apt_indexes LINES: for sources that have no Release file, the index is all there is to ask for.
repo_apt_indexes() {
    repo_prepare_apt indexes 8 || return 125
    (umask 077 && printf '%s\n' "$1" >"$repo_work/sources.list")
    apt-get -c "$repo_work/conf" -o Dir::Etc::SourceList="$repo_work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::status=/dev/null update
}

# repo_trial MANAGER PROGRAM DISABLED_REPOSITORIES TIMEOUT [PACKAGE...]: resolves and downloads, and installs nothing.
# Exit code 125 is our own.
repo_trial() {
    repo_manager=$1 repo_program=$2 repo_disabled=$3 repo_timeout=$4
    shift 4
    if [ "$repo_manager" = apt ]; then
        repo_prepare_apt trial "$repo_timeout" || return 125
        "$repo_program" -c "$repo_work/conf" update
        echo '@@install'
        exec "$repo_program" -c "$repo_work/conf" -y --download-only install "$@"
    fi
    repo_make_workplace trial || return 125
    repo_use_copy_of_rpmdb
    if [ $# = 0 ]; then set -- makecache; else set -- install --downloadonly "$@"; fi
    [ -z "$repo_disabled" ] || set -- --disablerepo="$repo_disabled" "$@"
    set -- -y --nogpgcheck --setopt=cachedir="$repo_work/cache" --setopt=timeout="$repo_timeout" "$@"
    case $repo_manager in
    dnf5) set -- --setopt=system_cachedir="$repo_work/cache" --setopt=logdir="$repo_work" \
        --setopt=persistdir="$repo_work/state" --setopt=destdir="$repo_work/rpms" --setopt=skip_broken=0 "$@" ;;
    dnf) set -- --setopt=persistdir="$repo_work/state" --setopt=logdir="$repo_work" --setopt=strict=1 \
        --setopt=destdir="$repo_work/rpms" --disableplugin=subscription-manager,product-id "$@" ;;
    yum) repo_copy_yum_conf && set -- -c "$repo_work/yum.conf" "$@"
        set -- --setopt=persistdir="$repo_work/state" --setopt=logfile="$repo_work/log" --setopt=exit_on_lock=1 \
        --downloaddir="$repo_work/rpms" --setopt=skip_broken=0 --disableplugin=subscription-manager,product-id "$@" ;;
    esac
    mkdir "$repo_work/rpms"
    "$repo_program" "$@"
    repo_code=$?
    echo '@@signatures'
    find "$repo_work" -name '*.rpm' -type f -exec rpm -qp --nosignature --qf \
        '%{NAME} %{ARCH} %{RSAHEADER:pgpsig} %{DSAHEADER:pgpsig} %{SIGPGP:pgpsig} %{SIGGPG:pgpsig}\n' {} + 2>/dev/null
    return "$repo_code"
}

# yum 3 makes its folders and its log before it applies --setopt. A copy would lose a relative include.
repo_copy_yum_conf() {
    repo_file=/etc/yum/yum.conf
    [ -f "$repo_file" ] || repo_file=/etc/yum.conf
    ! grep -q '^include *=' "$repo_file" && sed -r -e '/^(persistdir|logfile) *[=:]/d' \
        -e "/^\[main\]/a persistdir=$repo_work/state\nlogfile=$repo_work/log" "$repo_file" >"$repo_work/yum.conf"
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
