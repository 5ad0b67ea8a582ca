#!/bin/sh
echo "$node ${note%-*}" >>~/journal
