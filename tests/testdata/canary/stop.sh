#!/bin/sh
rm -f "$dir/$id.version"
