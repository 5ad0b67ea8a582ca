#!/bin/sh
echo "$size" > "$dir/$id.made"
