# Waits for a sure sign that the install cannot succeed, and prints it. One failure is none: the kubelet tries again.
# shellcheck shell=sh

sign=$(mktemp -u -p /run)
mkfifo "$sign"
# --follow needs inotify, which a fault may have used up.
while sleep 5; do
    journalctl --quiet --cursor-file "$sign.cursor" --output cat --unit kubelet 2>/dev/null || true
done | mawk -W interactive '
    /^E[0-9]+ / { last_error = $0 }
    /kubelet.service: Failed at step/ { last_error = $0 }
    /restart counter is at 2/ { print "the kubelet exits at every start: " last_error; exit }
    # The install does not wait for the cluster DNS.
    /coredns/ { next }
    # The controller manager gives up on an API server that is merely slow.
    /back-off [24]0s restarting failed container=kube-controller-manager/ { next }
    /CrashLoopBackOff: .*back-off (20s|1m20s)/ { print "a container dies at every start: " $0; exit }
    /Error syncing pod/ && !/CrashLoopBackOff|[Dd]eadline|name is reserved|is reserved for|network is not ready/ {
        match($0, /pod="[^"]*"/)
        if (++failures[substr($0, RSTART, RLENGTH)] == 3) { print "a pod has failed to start three times: " $0; exit }
    }
' >"$sign" &
cat "$sign"
