#!/bin/sh
echo "$label" > "$dir/$id.saved"
