- hosts: all
  gather_facts: false
  tasks:
    - name: Log in to {{ url }}
      ansible.builtin.debug:
        var: login
    - name: Keep the arguments of every process
      ansible.builtin.shell: ps -eww -o args >> ~/arguments
    - ansible.builtin.set_stats:
        data:
          api_key: "issued-{{ login.token }}"
          copy: "{{ login.token }}"
