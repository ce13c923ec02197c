# Masked systemd units, and the release of systemd.
# shellcheck shell=sh

# print_masked UNIT...: those that are a link to /dev/null.
print_masked() {
    for _unit; do
        if [ -c "/etc/systemd/system/$_unit" ] || [ -c "/run/systemd/system/$_unit" ]; then printf '%s\n' "$_unit"; fi
    done
}

print_systemd_release() {
    query_rpm -q --qf '%{VERSION}-%{RELEASE}\n' systemd || find_rpmdb || echo no
}
