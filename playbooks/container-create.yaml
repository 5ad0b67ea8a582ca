- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Check that the engine answers
      ansible.builtin.command:
        argv: [ "{{ container_engine }}", version ]
      check_mode: false
      changed_when: false

- ansible.builtin.import_playbook: program-create.yaml
