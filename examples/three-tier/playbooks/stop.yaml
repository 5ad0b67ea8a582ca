- hosts: all
  gather_facts: false
  tasks:
    - name: Stop the server
      ansible.builtin.command: >-
        /sbin/start-stop-daemon --stop --oknodo --retry 10 --pidfile {{ server_folder | quote }}/pid --remove-pidfile
