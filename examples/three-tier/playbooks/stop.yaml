- hosts: all
  gather_facts: false
  tasks:
    # With --exec it neither signals a stranger that has the id by now, nor waits for init to reap the server.
    - name: Stop the server
      ansible.builtin.command: >-
        /sbin/start-stop-daemon --stop --oknodo --retry 10 --exec {{ program }}
        --pidfile {{ server_folder | quote }}/pid --remove-pidfile
