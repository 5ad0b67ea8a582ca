- hosts: all
  gather_facts: false
  tasks:
    - name: Write the settings
      copy:
        content: "{{ greeting }}\n"
        dest: "{{ lookup('env', 'WORK') }}/settings"
    - name: Show the login
      debug:
        msg: "the password is {{ password }}"
