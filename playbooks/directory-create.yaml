- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ node-id.yaml ]
  tasks:
    - ansible.builtin.import_tasks: path-claim.yaml

    - name: Choose a name of its own
      ansible.builtin.set_stats:
        data:
          id: "{{ new_id }}"
      when: claimed_path in claimed and claimed_path not in created_paths
