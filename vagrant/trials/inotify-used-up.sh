# Another program of root's holds all its inotify instances
# shellcheck shell=sh

systemd-run --unit log-shipper python3 -c 'import ctypes, signal, time
while True:
    if ctypes.CDLL(None).inotify_init() < 0:
        time.sleep(0.2)'
sleep 5
