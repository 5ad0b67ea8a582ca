- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - ansible.builtin.import_tasks: path-claim.yaml

    - name: Check that the folder holds no clone
      ansible.builtin.shell: |
        folder={{ claimed_path | quote }}
        if [ ! -d "$folder" ] || [ -e "$folder/.git" ]; then
          echo "$folder is a file, or holds a clone already: choose another path for the checkout" >&2
          exit 1
        fi
      check_mode: false
      changed_when: false
      when: not cloned and claimed_path not in claimed

    - name: Note that the clone is ours
      ansible.builtin.set_stats:
        data:
          cloned: true
