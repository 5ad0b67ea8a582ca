#!/bin/sh
echo "admitted $SOURCE_IP" >> ~/log
