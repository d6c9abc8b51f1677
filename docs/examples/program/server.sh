#!/bin/sh
# Stands for a server that shuts down cleanly on SIGTERM.
trap 'echo "saved 0 requests"; exit 0' TERM
echo listening
while :; do sleep 0.1; done
