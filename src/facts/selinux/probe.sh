# Whether an SELinux policy is installed.
# shellcheck shell=sh

# print_policy NAME-selinux
print_policy() {
    for _module in "/usr/share/selinux/packages/${1%-selinux}".pp*; do
        if [ -e "$_module" ]; then echo yes && return; fi
    done
    query_rpm -q --qf 'yes\n' "$1" || find_rpmdb || echo no
}
