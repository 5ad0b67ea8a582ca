- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    # A node with no id has installed nothing.
    - ansible.builtin.import_tasks: helm-run.yaml
      vars: { helm_action: remove }
      when: (own_id != "" or take_over) and not ansible_check_mode
