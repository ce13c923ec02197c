# What the node's time daemon says of its source. gapcheck calls this only for a daemon that runs.
# shellcheck shell=sh

probe_chrony() {
    run_for 3 chrony-tracking chronyc -n tracking
}

probe_ntpd() {
    run_for 3 ntp-peers ntpq -n -p 127.0.0.1
}
