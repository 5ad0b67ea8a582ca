#!/bin/bash
# shellcheck source-path=SCRIPTDIR
source ./haproxy.sh

rm -r ~/balanced-haproxy
