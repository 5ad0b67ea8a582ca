# shellcheck shell=sh
# What a Checkout does with git. Each function runs in the checkout's folder, under sh -e.
# None overwrites or removes a file, an edit or a commit that someone else made.

# Naming the repository lets git work in a folder that belongs to another user.
git() { command git --git-dir=.git --work-tree=. -c core.fileMode=false "$@"; }

refuse() {
  printf '%s\n' "$@" >&2
  exit 1
}

# has_own_commits REVISION... tells whether those lead to a commit that was made here and not pushed.
has_own_commits() {
  made=$(git log --walk-reflogs --all --grep-reflog='^\(am\|cherry-pick\|commit\|merge\|pull\|rebase\|revert\)' --format=%H 2>/dev/null) || true
  [ -n "$made" ] && git rev-list --ignore-missing "$@" --not --remotes | grep -qFx "$made"
}

# log_in SITE USER PASSWORD has git answer from the environment, where no process list
# shows it. The empty helper keeps the user's own from storing it.
log_in() {
  export OPERA_GIT_USER="$2" OPERA_GIT_PASSWORD="$3"
  [ -n "$3" ] || OPERA_GIT_PASSWORD=$(printf 'url=%s\nusername=%s\n' "$1" "$2" | command git credential fill 2>/dev/null | sed -n s/^password=//p)
  # shellcheck disable=SC2016,SC2089,SC2090 # git reads the quotes, and its shell the variables
  export GIT_CONFIG_PARAMETERS="'credential.helper=' 'credential.$1.helper="'!f() { printf "username=%s\npassword=%s\n" "$OPERA_GIT_USER" "$OPERA_GIT_PASSWORD"; }; f'"'"
}

# resolve URL REF sets wanted to a commit or its abbreviation, and branch if REF means one.
resolve() {
  upload=git-upload-pack
  case $1 in /* | file://*) upload="git -c 'safe.directory=*' upload-pack" ;; esac
  listed=$(command git -C / ls-remote --upload-pack="$upload" --symref -- "$1")
  name=$2
  [ "$2" != HEAD ] || name=$(echo "$listed" | sed -n 's|^ref: refs/heads/\(.*\)\tHEAD$|\1|p')
  branch='' wanted=''
  for ref in "refs/heads/$name" "refs/tags/$2^{}" "refs/tags/$2" "$2^{}" "$2"; do
    wanted=$(echo "$listed" | ref=$ref awk 'NF == 2 && $2 "" == ENVIRON["ref"] { print $1 }')
    [ -z "$wanted" ] || break
  done
  [ "$ref" != "refs/heads/$name" ] || branch=$name
  [ -n "$wanted" ] || case $2 in
  *[!0-9a-fA-F]* | '') refuse "$1 has no branch or tag $2." ;;
  *) wanted=$2 ;;
  esac
}

is_at() { head=$(git rev-parse --quiet --verify HEAD 2>/dev/null) && [ "$head" = "$(git rev-parse --quiet --verify "$1^{commit}")" ]; }

# compare URL REF prints "changed" unless the folder is as check_out would leave it.
compare() {
  resolve "$@"
  is_at "$wanted" && [ -z "$(git --no-optional-locks status --porcelain --untracked-files=no --ignore-submodules=untracked)" ] || echo changed
}

# check_out URL REF prints "changed" if it did anything, and then the commit.
check_out() {
  resolve "$@"
  [ -e .git ] || { command git init --quiet && git config gc.reflogExpire never; }
  git config remote.origin.url "$1"
  git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
  [ -z "$(git ls-files --deleted)" ] || echo changed
  git ls-files -z --deleted | git checkout-index -z --index --stdin
  edits=$(git status --porcelain --untracked-files=no --ignore-submodules=all)
  [ -z "$edits" ] || refuse "$PWD has been edited. Save or undo these changes:" "$edits"
  if ! is_at "$wanted"; then
    if has_own_commits HEAD ${branch:+"refs/heads/$branch"}; then refuse "$PWD has commits that were not pushed. Push or undo them."; fi
    git fetch --quiet --force --prune --tags --no-recurse-submodules --upload-pack="$upload" origin
    git rev-parse --quiet --verify "$wanted^{commit}" >/dev/null || refuse "$1 has no branch, tag or commit $2."
    if [ -n "$branch" ]; then set -- -B "$branch" --track "refs/remotes/origin/$branch"; else set -- --detach "$wanted^{commit}"; fi
    git checkout --quiet --no-overwrite-ignore "$@" --
    echo changed
  fi
  if [ -e .gitmodules ]; then
    git submodule --quiet sync --recursive
    git submodule --quiet update --init --recursive
  fi
  git rev-parse HEAD
}

# each_submodule FUNCTION fails if that fails in the folder of any.
each_submodule() {
  git -c core.quotePath=false ls-files --stage | grep ^160000 | cut -f 2 | while IFS= read -r folder; do
    [ ! -e "$folder/.git" ] || (cd "$folder" && "$1") || exit
  done
}

holds_no_work() {
  ! git rev-parse --quiet --verify refs/stash >/dev/null && ! has_own_commits --all && each_submodule holds_no_work
}

remove_files() {
  each_submodule remove_files &&
    git reset --quiet &&
    git ls-files -z --modified | git update-index -z --force-remove --stdin &&
    git read-tree --reset -u "$(git hash-object -t tree /dev/null)" &&
    rm -rf .git
}

# remove takes the files that git wrote and nobody changed. A clone with commits or stashes of its own stays whole.
remove() {
  if [ -d .git ] && holds_no_work; then remove_files; fi
}
