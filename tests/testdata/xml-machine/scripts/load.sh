#!/bin/bash
cd /
entry=${DAs%;}
echo "loaded $(cat "$(find ~ -maxdepth 1 -name '*.csar')/${entry#*,}")" >> ~/log
