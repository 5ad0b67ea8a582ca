- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove the file, or put back the one that was there
      ansible.builtin.shell: |
        file={{ full_path | quote }}
        kept=$(dirname "$file")/.$(basename "$file").before-opera
        if [ -e "$kept" ] || [ -L "$kept" ]; then
          mv -f "$kept" "$file"
        elif {{ (full_path in created_paths) | ternary('true', 'false') }}; then
          rm -f "$file"
        fi
      when: full_path != ""

    - ansible.builtin.import_tasks: path-release.yaml
