#!/bin/sh
echo stopped >> ~/log
