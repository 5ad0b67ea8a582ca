# Runs the script $0 in this shell and saves its variables however it ends.
# $1 is the file to save them in; the other arguments are their names.

opera_file=$1
shift
opera_names=$*
set --

opera_save() {
	{ opera_status=$? opera_flags=$- opera_rest="$opera_names "; set +x; } 2>/dev/null
	while [ -n "$opera_rest" ]; do
		opera_name=${opera_rest%% *}
		opera_rest=${opera_rest#* }
		eval "[ -z \"\${$opera_name+set}\" ] || printf '%s=%s\\000' $opera_name \"\$$opera_name\""
	done >|"$opera_file"
	case $opera_flags in *x*) set -x ;; esac
	return "$opera_status"
}

# Stands in for trap, so that the script's own EXIT trap does not displace ours.
# "&& :" hands the exit status on to it without tripping set -e.
opera_trap() {
	\trap "$@" || return
	[ "${1-}" != -- ] || shift
	case ${1-} in
	-?*) return 0 ;;
	- | EXIT | [0-9]*) opera_action= ;;
	*) opera_action=${1-} ;;
	esac
	for opera_signal; do
		case $opera_signal in
		EXIT | exit | 0) \trap "opera_save && :; $opera_action" EXIT ;;
		esac
	done
}

# exec runs no trap. The driver takes this copy if the trap has saved nothing.
opera_save_for_exec() {
	{ opera_file=$opera_file.exec opera_save; } 2>/dev/null
}

trap 'opera_save && :' EXIT
[ -z "${BASH_VERSION-}" ] || shopt -s expand_aliases
alias trap=opera_trap exec='exec $(opera_save_for_exec)'
. "$0"
