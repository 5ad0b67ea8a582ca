#!/bin/bash
set -e
# DAs holds "name,path;" for each deployment artifact.
seed=${DAs#*,}
cp "${seed%;}" "$Path/$FileName"
echo "Entries=$(grep -c '' "$Path/$FileName")"
