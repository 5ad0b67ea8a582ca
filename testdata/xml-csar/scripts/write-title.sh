#!/bin/bash
echo "$Title" > "$Path/page.txt"
