#!/bin/sh
# Notes each call in ~/log. Then it fails or waits, if ~/fail or ~/hang names it.
echo "$step" >>"$HOME/log"
call=${step%%:*}
id=$call/i-42
export id
if grep -qsxF "$call" "$HOME/fail"; then exit 1; fi
if grep -qsxF "$call" "$HOME/hang"; then sleep 60; fi
