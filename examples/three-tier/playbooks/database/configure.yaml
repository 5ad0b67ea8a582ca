- hosts: all
  gather_facts: false
  tasks:
    - name: Write the settings
      ansible.builtin.template:
        src: redis.conf.j2
        dest: "{{ server_folder }}/redis.conf"
        mode: "0600"
