- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.import_tasks: launch.yaml
      vars:
        program: /usr/bin/python3
        arguments: app.py
