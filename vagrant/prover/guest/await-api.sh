#!/bin/sh
# Stands before the controller manager and the scheduler. An emulated API server starts so slowly that the first would
# give up on it again and again, and both would slow it further.
until curl -skf -m 30 -o /dev/null https://127.0.0.1:6443/healthz; do sleep 4; done
exec "/usr/local/bin/${0##*/}" "$@"
