# A parent of ours that still holds something is marked with an extended attribute,
# so that the node which empties it later removes it.
- name: Remove the folders that are ours and empty
  ansible.builtin.shell: |
    mark() { python3 -c "import os, sys; os.$1xattr(sys.argv[1], 'user.opera.parent'$2)" "$folder" 2>/dev/null; }
    is_empty() { [ -z "$(ls -A "$folder" 2>&1)" ]; }
    is_ours() {
      for made in {{ created_paths | map('quote') | join(' ') }}; do
        [ ! "$made" -ef "$folder" ] || return 0
      done
      return 1
    }
    path={{ full_path | quote }}
    folder=$path
    while [ "$folder" != "$(dirname "$folder")" ]; do
      if [ ! -d "$folder" ] || [ -L "$folder" ]; then
        :
      elif is_ours; then
        [ "$folder" = "$path" ] || is_empty || mark set ", b''"
        ! is_empty || rmdir "$folder" || [ ! -e "$folder" ] || ! is_empty || exit
      elif is_empty && mark get; then
        rmdir "$folder"
      fi
      folder=$(dirname "$folder")
    done
    true
  when: full_path is match('/+[^/]')
