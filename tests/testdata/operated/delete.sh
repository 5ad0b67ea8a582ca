#!/bin/sh
rm -f "$dir/$id.made"
