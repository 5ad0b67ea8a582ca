#!/bin/bash
# shellcheck source-path=SCRIPTDIR
source ./haproxy.sh

is_running || launch
