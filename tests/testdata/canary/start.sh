#!/bin/sh
# The files ID.hold and ID.broken in the test's folder steer this step.
while [ -e "$dir/$id.hold" ]; do sleep 0.05; done
test ! -e "$dir/$id.broken" && printf %s "$version" > "$dir/$id.version"
