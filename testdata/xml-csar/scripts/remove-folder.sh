#!/bin/bash
set -e
rm -f "${Path:?}"/*.txt
rmdir "$Path"
