# Cleans up after opera. It is a shell script so that it outlives a killed
# opera and starts in a millisecond. The arguments name a function to call.

signal_groups() {
	reached=1
	for group in $groups; do
		kill -s "$1" -- "-$group" && reached=0
	done
	return $reached
}

# stop GROUP... interrupts first, which lets Ansible's modules drop half-written
# files, and kills half a second later.
stop() {
	groups=$*
	signal_groups INT
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		signal_groups 0 || break
		sleep 0.05
	done
	signal_groups KILL
	# The folders of unfinished tasks; containment.py names them after the group.
	for group in $groups; do
		eval "home=~$(id -un)"
		for parent in "$home/.ansible/tmp" "$HOME/.ansible/tmp" "${TMPDIR:-/tmp}" /tmp /var/tmp; do
			rm -rf "$parent"/ansible-tmp-*-opera"$group" "$parent"/ansible_*_payload_opera"$group"_*
		done
	done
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

# watch FOLDER... reads "+ GROUP" and "- GROUP" lines until opera is gone.
watch() {
	trap '' HUP INT TERM
	running=' '
	while read -r change group; do
		case $change$running in
		+*) running="$running$group " ;;
		-*" $group "*) running="${running%% "$group" *} ${running#* "$group" }" ;;
		esac
	done
	stop $running
	discard "$@"
}

"$@"
