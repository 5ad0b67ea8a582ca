#!/bin/bash
# shellcheck source-path=SCRIPTDIR
source ./haproxy.sh

if is_running; then
  pid=$(<pid)
  kill -USR1 "$pid"
  await_end "$pid"
fi
