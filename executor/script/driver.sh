# The far end of a session. It reports to opera on standard error, in lines
# that start with $mark; standard output carries only what a script prints.
# groups.sh comes before it.

newline='
'
folder=
partial=

report() {
	printf '\n%s %s\n' "$mark" "$*" >&2
}

clean_up() {
	[ -z "$partial" ] || rm -f "$partial"
	[ -z "$folder" ] || rm -rf "$folder" 2>/dev/null || { chmod -R u+rwx "$folder"; rm -rf "$folder"; }
}

# enter [PARENT] makes the private folder that all but deliveries go to.
enter() {
	folder=$(mktemp -d "${1:-${TMPDIR:-/tmp}}/opera-XXXXXXXXXX") && cd "$folder" && report done
}

# store PATH SIZE MODE writes the next SIZE bytes of standard input.
store() {
	mkdir -p "${1%/*}/" && true >"$1" || return
	if [ "$2" -gt 0 ]; then
		head -c "$2" >"$1" && [ "$(wc -c <"$1")" -eq "$2" ] || return
	fi
	[ -z "$3" ] || chmod "$3" "$1"
}

receive() {
	store "$@" && report done
}

# deliver PATH SIZE MODE NAME replaces the file in one step. If PATH is a
# folder, the file goes into it as NAME.
deliver() {
	case $1 in
	/*) target=$1 ;;
	*) target=$HOME/${1#"~/"} ;;
	esac
	if [ -d "$target" ] || [ -z "${target##*/}" ]; then
		target=$target/$4
	fi
	partial=${target%/*}/.$mark
	store "$partial" "$2" "$3" && mv -f "$partial" "$target" && report done
}

# give_up ends the script before what it waits for, or it would go on. It shares its group, so it ends last.
give_up() {
	kill -s STOP $$ # or it would report the script's end
	groups=$(family $$) own=$(exec sh -c 'echo $PPID')
	follow_sudo $groups
	kill -s KILL $(members $$ | grep -vx -e "$own" -e $$ | sort -n)
	signal KILL $(printf '%s\n' $groups | grep -vx $$)
	clean_up
	kill -s KILL 0
}

# run starts ./launch, then reports its exit status and ./outputs.
run() {
	mkfifo log && true >outputs || return
	# The second cat keeps a daemon's writes from failing once opera has left.
	(cd / && { cat; exec cat >/dev/null; }) <log 2>/dev/null &
	exec 3<&0 4>log
	# Standard input ends when opera gives up or dies.
	{ read -r _; give_up; } <&3 3<&- 4>&- 2>/dev/null &
	sentry=$!
	sh ./launch </dev/null >&4 2>&4 3<&- 4>&-
	status=$?
	kill -s KILL "$sentry"
	report outputs $(($(wc -c <outputs)))
	cat outputs >&2
	cd / && clean_up
	printf '%s\n' "$mark" >&4
	report exit "$status"
	exit 0
}

# serve runs one command a line. read takes no byte more than the line, and
# opera sends nothing after a file until it is acknowledged.
serve() {
	trap clean_up EXIT
	trap 'exit 1' HUP INT PIPE TERM
	report done
	while IFS= read -r command; do
		eval "$command" || exit 1
	done
	exit 0
}
