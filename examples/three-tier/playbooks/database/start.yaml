- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.import_tasks: launch.yaml
      vars:
        program: /usr/bin/redis-server
        arguments: ./redis.conf
