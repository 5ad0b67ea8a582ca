#!/bin/bash
# shellcheck source-path=SCRIPTDIR
source ./haproxy.sh

sed -i "/ $MEMBER /d" members
reload
