# The devices that NetworkManager is told to leave alone. Its files may hold credentials, so only these lines are read.
# shellcheck shell=sh

# Prints "PATH:LINE". grep's code says nothing, since some of the places are always absent.
print_unmanaged_devices() {
    find_tool grep || return 127
    grep -sHE '^[[:space:]]*(\[|unmanaged-devices|match-device|managed[[:space:]]*=)' \
        /usr/lib/NetworkManager/conf.d/*.conf /run/NetworkManager/conf.d/*.conf \
        /etc/NetworkManager/NetworkManager.conf /etc/NetworkManager/conf.d/*.conf
    return 0
}
