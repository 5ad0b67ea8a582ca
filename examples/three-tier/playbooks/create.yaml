- hosts: all
  gather_facts: false
  tasks:
    - name: Make the folder
      ansible.builtin.file:
        path: "{{ server_folder }}"
        state: directory
        mode: "0700"
