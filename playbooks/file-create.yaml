- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - ansible.builtin.import_tasks: path-claim.yaml

    # The copy is hidden, so that a pattern such as conf.d/* does not pick it up.
    - name: Keep the file that was there
      ansible.builtin.shell: |
        set -e
        file={{ claimed_path | quote }}
        kept=$(dirname "$file")/.$(basename "$file").before-opera
        if [ -d "$file" ]; then
          echo "$file is a folder" >&2
          exit 1
        elif [ ! -e "$kept" ] && [ ! -L "$kept" ]; then
          cp -pP "$file" "$kept.new"
          mv -f "$kept.new" "$kept"
        fi
      when: claimed_path not in claimed and not ansible_check_mode
