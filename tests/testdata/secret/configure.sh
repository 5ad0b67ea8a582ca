#!/bin/sh
ps -eww -o args >>~/arguments
echo "connecting to $url"
if [ -e ~/broken ]; then
  echo "refused: $login" >&2
  exit 1
fi
