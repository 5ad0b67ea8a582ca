# Cleans up after opera. It is a shell script so that it outlives a killed
# opera and starts in a millisecond. The arguments name a function to call.
# $LIBRARY holds groups.sh and sweep.sh, and $FILES is the root of the folders.

eval "$LIBRARY"

# stop GROUP... ends operations. A playbook has a folder GROUP.trail, with links
# to the sockets of its connections and a file of calls that tidy up.
stop() {
	[ $# -gt 0 ] || return 0
	for operation; do
		for socket in "$FILES"/*/"$operation".trail/*.ssh; do
			[ -S "$socket" ] && sweep_host "${socket%/*}" "${socket##*/}" &
		done
	done
	wait
	groups=$(family "$@")
	follow_sudo $groups
	end $groups
	for operation; do
		eval "$(cat "$FILES"/*/"$operation".trail/calls)"
	done
	return 0
}

# sweep_host TRAIL SOCKET never opens a connection, and gives a silent host two seconds.
sweep_host() {
	cd "$1" || return
	printf '%s\n' "$LIBRARY" 'calls() {' "$(cat calls)" '}' sweep |
		ssh -F /dev/null -S "$2" -o ProxyCommand=false -T host exec sh &
	until_fails 40 kill -s 0 $! || kill -s KILL $!
}

# discard FOLDER... closes the SSH connections whose sockets lie there, and deletes it.
discard() {
	for folder; do
		for socket in "$folder"/*.ssh "$folder"/*/*.ssh; do
			[ -S "$socket" ] && ssh -F /dev/null -S "$socket" -O exit host &
		done
	done
	wait
	rm -rf "$@" || { chmod -R u+rwx "$@"; rm -rf "$@"; }
}

# rescue ORDERS does the work of package tfstate for an operation that opera did not see end. See Guard.
rescue() {
	{ IFS= read -r shelf && IFS= read -r level; } <"$1" && [ -d "$shelf" ] || return
	shelf=$shelf/.working-folder below=.terraform
	while cd "$level"; do
		find . -path "./$below" -prune -o -name .terraform -prune -o -name '*.tfstate' -type f -newer "$1" -print |
			while IFS= read -r state; do
				mkdir -p "$shelf/${state%/*}" && cp "$state" "$shelf/$state.part" && mv "$shelf/$state.part" "$shelf/$state"
			done
		[ "$level" != "${1%.rescue}" ] || break
		shelf=$shelf/%above below=${level##*/} level=${level%/*}
	done
	cd /
}

# lives PROCESS fails once that has ended, also if nobody has reaped it.
lives() {
	kill -s 0 "$1" && ! grep -q ') Z ' "/proc/$1/stat"
}

# watch FOLDER... reads "+ GROUP" and "- GROUP" lines until opera is gone. After
# "! GROUP", its leader is interrupted first and gets a minute. See RunPatiently.
watch() {
	trap '' HUP INT TERM
	running=' ' patient=' '
	while read -r change group; do
		case $change$running in
		+*) running="$running$group " ;;
		-*" $group "*) running="${running%% "$group" *} ${running#* "$group" }" ;;
		esac
		case $change$patient in
		!*) patient="$patient$group " ;;
		-*" $group "*) patient="${patient%% "$group" *} ${patient#* "$group" }" ;;
		esac
	done
	for leader in $patient; do
		kill -s INT "$leader" && until_fails 1200 lives "$leader" &
		running="${running%% "$leader" *} ${running#* "$leader" }"
	done
	stop $running
	wait
	stop $patient
	for orders in "$FILES"/*.rescue; do
		[ ! -f "$orders" ] || rescue "$orders"
	done
	discard "$@"
}

"$@"
