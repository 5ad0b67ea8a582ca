- name: Remove the folders that are ours and empty
  ansible.builtin.shell: |
    for folder in {{ created_paths | map('quote') | join(' ') }}; do
      if [ -d "$folder" ] && [ ! -L "$folder" ] && [ -z "$(ls -A "$folder")" ]; then
        rmdir "$folder" || [ ! -e "$folder" ] || exit
      fi
    done
  when: created_paths | length > 0
