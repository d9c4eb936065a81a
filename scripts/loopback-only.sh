#!/bin/sh
# Run a command in a network of its own, so that nothing it starts can announce itself or call out.
set -eu

exec unshare --map-root-user --net sh -c 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo src 127.0.0.1 && exec "$@"' sh "$@"
