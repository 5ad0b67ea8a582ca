#!/bin/sh
test -e "$dir/$id.version"
