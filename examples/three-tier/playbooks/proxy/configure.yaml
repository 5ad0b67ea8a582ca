- hosts: all
  gather_facts: false
  tasks:
    - name: Write the settings
      ansible.builtin.template:
        src: nginx.conf.j2
        dest: "{{ server_folder }}/nginx.conf"
        mode: "0644"
