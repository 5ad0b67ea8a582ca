- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove the file, or put back the one that was there
      ansible.builtin.shell: |
        set -e
        file={{ full_path | quote }}
        folder=$(dirname "$file")/.$(basename "$file").before-opera.d
        # A node of the first release has its copy outside the folder.
        kept=${folder%.d}
        [ ! -d "$folder" ] || kept=$folder/file
        if [ -e "$kept" ] || [ -L "$kept" ]; then
          mv -f "$kept" "$file"
        elif {{ (full_path in created_paths) | ternary('true', 'false') }}; then
          rm -f "$file"
        fi
        rm -rf "$folder"
      when: full_path != ""

    - ansible.builtin.import_tasks: path-release.yaml
