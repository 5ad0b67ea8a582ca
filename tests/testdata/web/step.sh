#!/bin/sh
# The files hold-LABEL and fail-LABEL in the test's folder steer this step.
echo "$label says $text with $password"
while [ -e "$dir/hold-$label" ]; do sleep 0.05; done
if [ -e "$dir/fail-$label" ]; then
  echo "no room for $text" >&2
  exit 1
fi
export ECHOED="got $text"
