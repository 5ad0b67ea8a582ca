- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.import_tasks: launch.yaml
      vars:
        arguments: ./redis.conf
