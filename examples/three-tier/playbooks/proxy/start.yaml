- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.import_tasks: launch.yaml
      vars:
        arguments: -p . -c nginx.conf -e error.log

    - name: Return the address
      ansible.builtin.set_stats:
        data:
          url: "http://{{ listen_address }}:{{ listen_port }}/"
