# The far end of a conversation. It reports to opera on standard error, in lines
# that start with $mark; standard output carries only what a script prints.
# groups.sh comes before it.

newline='
'
folder=
partial=
usual_umask=$(umask)

report() {
	printf '\n%s %s\n' "$mark" "$*" >&2
}

clean_up() {
	[ -z "$partial" ] || rm -f "$partial"
	[ -z "$folder" ] || rm -rf "$folder" 2>/dev/null || { chmod -R u+rwx "$folder"; rm -rf "$folder"; }
}

# enter [FOLDER] goes to the private folder for all but deliveries. One that is named is opera's to remove.
enter() {
	[ -n "$1" ] || folder=$(mktemp -d "${TMPDIR:-/tmp}/opera-XXXXXXXXXX") || return
	cd "${1:-$folder}" && report done
}

open_node() {
	mkdir -m 700 node && { [ ! -s node.tgz ] || tar -xzpof node.tgz -C node; } && report done
}

# hand_back reports an archive of the node's folder and of the *.tfstate files, if this is a host and there are any.
hand_back() {
	set --
	if [ -n "$folder" ]; then
		set -f
		IFS=$newline
		set -- $(find ./work -name '*.tfstate' -type f 2>/dev/null)
		unset IFS
		[ ! -d node ] || set -- ./node "$@"
	fi
	if [ $# -eq 0 ]; then
		report kept 0
	elif tar -czf kept.tgz "$@" 2>/dev/null; then
		report kept $(($(wc -c <kept.tgz)))
		cat kept.tgz >&2
	else
		folder= # it stays, since it may hold the only record of something
		report kept -1
	fi
}

# store PATH SIZE MODE writes the next SIZE bytes of standard input.
store() {
	mkdir -p "${1%/*}/" || return
	[ -z "$3" ] || umask 077
	true >"$1" && umask "$usual_umask" || return
	if [ "$2" -gt 0 ]; then
		head -c "$2" >"$1" && [ "$(wc -c <"$1")" -eq "$2" ] || return
	fi
	[ -z "$3" ] || chmod "$3" "$1"
}

receive() {
	store "$@" && report done
}

# receive_folder PATH MODE reports 1 if it made the folder. One that is there stays as it is.
receive_folder() {
	if [ -d "$1" ]; then
		report done 0
	else
		mkdir -p "$1" && { [ -z "$2" ] || chmod "$2" "$1"; } && report done 1
	fi
}

# aim PATH sets target to what a deploy_path means.
aim() {
	case $1 in
	/*) target=$1 ;;
	*) target=$HOME/${1#"~/"} ;;
	esac
}

deliver_folder() {
	aim "$1"
	receive_folder "$target" "$2"
}

# unedited DIGEST succeeds if that is empty, or is how the target's SHA-256 begins.
unedited() {
	[ -z "$1" ] || { sha256sum || shasum -a 256; } 2>/dev/null <"$target" | grep -q "^$1"
}

# withdraw PATH DIGEST removes a file or, with a slash at its end, an empty folder.
withdraw() {
	aim "$1"
	case $1 in
	*/) rmdir "${target%/}" 2>/dev/null ;;
	*) [ -h "$target" ] || [ ! -f "$target" ] || ! unedited "$2" || rm -f "$target" || return ;;
	esac
	report done
}

# deliver_alone PATH SIZE MODE NAME puts a file at PATH or, if that is a folder, into it as NAME.
deliver_alone() {
	aim "$1"
	if [ -d "$target" ] || [ -z "${target##*/}" ]; then
		target=$target/$4
	fi
	deliver "$target" "$2" "$3"
}

# deliver PATH SIZE MODE replaces the file in one step.
deliver() {
	aim "$1"
	if [ -d "$target" ]; then
		echo "$target is a folder on the host; move it away" >&2
		return 1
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

# list_unread prints what still has the access time that run gave it. First it
# copies a file and lists a folder: if those are printed too, the times tell nothing.
list_unread() {
	cp probe copied || return
	set -- ./*
	find . -atime +365 \( -type d -o -links 1 \) -print
	echo end
}

# run starts ./launch, then reports ./outputs, what was not read, and the exit status.
run() {
	echo probe >probe && find . -depth -exec touch -a -t 200001010000 {} + 2>/dev/null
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
	[ -s outputs ] || [ ! -e outputs.exec ] || mv outputs.exec outputs
	report outputs $(($(wc -c <outputs)))
	cat outputs >&2
	unread=$(list_unread 2>/dev/null)
	report unread
	printf '%s\n' "$unread" >&2
	report listed
	hand_back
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
