#!/bin/bash
# shellcheck source-path=SCRIPTDIR
source ./haproxy.sh

grep -qF " $MEMBER " members || echo "    server $MEMBER $MEMBER check" >>members
reload
