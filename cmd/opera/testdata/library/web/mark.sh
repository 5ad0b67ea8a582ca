#!/bin/sh
echo web > "$WORK/mark"
