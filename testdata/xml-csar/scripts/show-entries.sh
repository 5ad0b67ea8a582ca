#!/bin/bash
head -n "$Lines" "$SOURCE_Path/$FileName" >> "$SOURCE_Path/page.txt"
