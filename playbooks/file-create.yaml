- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - ansible.builtin.import_tasks: path-claim.yaml

    # The copy lies in a hidden and private folder, so that no pattern such as conf.d/*
    # picks it up, and no web server hands it out.
    - name: Keep the file that was there
      ansible.builtin.shell: |
        set -e
        file={{ claimed_path | quote }}
        kept=$(dirname "$file")/.$(basename "$file").before-opera
        if [ -d "$file" ]; then
          echo "$file is a folder" >&2
          exit 1
        elif [ ! -e "$kept" ] && [ ! -L "$kept" ] && [ ! -e "$kept.d/file" ] && [ ! -L "$kept.d/file" ]; then
          mkdir -p -m 700 "$kept.d"
          cp -pP "$file" "$kept.d/new"
          mv -f "$kept.d/new" "$kept.d/file"
        fi
      when: claimed_path not in claimed and not ansible_check_mode
