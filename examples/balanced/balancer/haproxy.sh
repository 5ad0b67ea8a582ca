# shellcheck shell=bash
# What the balancer's operations share. They work in its folder, one at a time.
set -eu
PATH=$PATH:/usr/sbin
mkdir -p ~/balanced-haproxy
cd ~/balanced-haproxy
touch members
exec 9<.
flock 9

is_alive() { grep -qs '^[0-9]* (haproxy) [^Z]' "/proc/$1/stat"; }
is_running() { [[ -s pid ]] && is_alive "$(<pid)"; }
await_end() { while is_alive "$1"; do sleep 0.05; done; }

launch() {
  cat settings members >haproxy.cfg
  haproxy -D -f haproxy.cfg -p pid "$@" 9<&-
}

# A new process takes over the listening socket. The old one ends once it has answered its requests.
reload() {
  is_running || return 0
  local old
  old=$(<pid)
  launch -x socket -sf "$old"
  await_end "$old"
}
