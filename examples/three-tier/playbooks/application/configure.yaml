- hosts: all
  gather_facts: false
  tasks:
    - name: Ship the code
      ansible.builtin.copy:
        src: app.py
        dest: "{{ server_folder }}/app.py"
        mode: "0644"

    - name: Write the settings
      ansible.builtin.copy:
        content: "{{ settings | to_nice_json }}"
        dest: "{{ server_folder }}/settings.json"
        mode: "0600"
      vars:
        settings:
          address: "{{ listen_address }}"
          port: "{{ listen_port }}"
          greeting: "{{ greeting }}"
          db_address: "{{ db_address }}"
          db_port: "{{ db_port }}"
          db_password: "{{ db_password }}"
