#!/bin/sh
echo started >> ~/log
