#!/bin/bash
echo installed >> ~/log
echo Port=3306
