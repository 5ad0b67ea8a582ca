- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - ansible.builtin.import_tasks: path-claim.yaml

    - name: Check that the folder is empty
      ansible.builtin.shell: |
        folder={{ claimed_path | quote }}
        content=$(ls -A "$folder/") || exit
        if [ -n "$content" ]; then
          echo "$folder is not empty: choose another path for the checkout" >&2
          exit 1
        fi
      check_mode: false
      changed_when: false
      when: not cloned and claimed_path not in claimed

    - name: Note that its content is ours
      ansible.builtin.set_stats:
        data:
          cloned: true
