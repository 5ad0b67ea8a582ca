# Clears away what a stopped playbook has left on a machine. trail.py
# writes the calls of tidy.

# tidy MARK [FOLDER] deletes the marked folders of unfinished tasks.
tidy() {
	eval "home=~$(id -un)"
	for parent in "${2:-/tmp}" "$home/.ansible/tmp" "$HOME/.ansible/tmp" "${TMPDIR:-/tmp}" /var/tmp; do
		rm -rf "$parent"/ansible-tmp-*-"$1" "$parent"/ansible_*_payload_"$1"_*
	done
}

# channels prints the process groups of the other channels of this SSH connection, which serves one operation.
channels() {
	case $(cat "/proc/$PPID/comm" || ps -o comm= -p "$PPID") in
	*sshd* | *dropbear*) processes | awk -v server="$PPID" -v own=$$ '$2 == server && $1 == $3 && $1 != own { print $1 }' ;;
	esac
}

# sweep returns once the tasks are frozen. It ends them and runs calls a little
# later, when Ansible is gone: that would take their end for a failure, and go on.
sweep() {
	tasks=$(family $(channels))
	follow_sudo $tasks
	signal STOP $tasks
	trap '' HUP
	{
		sleep 0.2
		end $tasks
		calls
	} </dev/null >/dev/null 2>&1 &
}
