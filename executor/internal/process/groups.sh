# Finds and ends an operation's processes. It runs here and on hosts, in any POSIX shell.

# processes prints the id, the parent and the group of each process.
processes() {
	if [ -r /proc/self/stat ]; then # small images have no ps
		cat /proc/[0-9]*/stat 2>/dev/null | sed -n 's/^\([0-9]*\) (.*) . \([0-9]*\) \([0-9]*\) .*/\1 \2 \3/p'
	else
		ps -A -o pid= -o ppid= -o pgid=
	fi
}

# family GROUP... prints the groups, and those that their members have started,
# as setsid, timeout and sudo do. A daemon is not among them: its parent is init.
family() {
	processes | awk -v groups="$*" '
		{ parent[$1] = $2; group[$1] = $3 }
		END {
			for (n = split(groups, found); n > 0; n--) {
				leader = found[n]
				print leader
				for (child in parent)
					if (group[child] == child && group[parent[child]] == leader && !seen[child]++)
						found[n++] = child
			}
		}' || echo "$@"
}

# members GROUP... prints their processes.
members() {
	processes | awk -v groups=" $* " 'index(groups, " " $3 " ") { print $1 }'
}

# follow_sudo GROUP... has kill and rm use sudo from now on, if one of the groups
# has used it: their user may then not signal all of their members.
follow_sudo() {
	for member in $(members "$@"); do
		if ! kill -s 0 "$member" 2>/dev/null && [ -d "/proc/$member" ]; then
			sudo -n true 2>/dev/null || return
			kill() { sudo -n sh -c 'kill "$@"' sh "$@"; }
			rm() { sudo -n rm "$@"; }
			return
		fi
	done
}

# signal NAME GROUP... fails if it reached none.
signal() {
	name=$1 reached=1
	shift
	for group; do
		kill -s "$name" -- "-$group" 2>/dev/null && reached=0
	done
	return $reached
}

# end GROUP... interrupts first, which lets Ansible's modules drop half-written
# files, and kills half a second later.
end() {
	signal INT "$@"
	signal CONT "$@"
	until_fails 10 signal 0 "$@" || signal KILL "$@"
}

# until_fails TIMES COMMAND... tries twenty times a second, and itself fails if it gives up.
until_fails() {
	tries=$1
	shift
	while "$@"; do
		[ $((tries -= 1)) -ge 0 ] || return 1
		sleep 0.05
	done
}
