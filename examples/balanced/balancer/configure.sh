#!/bin/bash
# shellcheck source-path=SCRIPTDIR
source ./haproxy.sh

cat >settings <<END
global
    maxconn 400
    hard-stop-after ${PATIENCE}s
    stats socket unix@socket mode 600 level admin expose-fd listeners

listen service
    mode http
    bind $ADDRESS:$PORT
    balance roundrobin
    retries 0
    timeout connect 5s
    timeout client 30s
    timeout server ${PATIENCE}s
END
reload
