- hosts: all
  gather_facts: false
  vars_files: [ node-id.yaml ]
  tasks:
    - name: Choose a name of its own
      ansible.builtin.set_stats:
        data:
          id: "{{ own_id or new_id }}"
