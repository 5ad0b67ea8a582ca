#!/bin/sh
test -e "$dir/$id.made"
