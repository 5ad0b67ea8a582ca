#!/bin/bash
set -e
mkdir "$Parent/guestbook"
echo "Path=$Parent/guestbook"
