- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove the clone
      ansible.builtin.shell: |
        folder={{ full_path | quote }}
        if [ -d "$folder/.git" ]; then
          find "$folder/" -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} + && rm -rf "$folder/.git"
        fi
      when: cloned

    - ansible.builtin.import_tasks: path-release.yaml
