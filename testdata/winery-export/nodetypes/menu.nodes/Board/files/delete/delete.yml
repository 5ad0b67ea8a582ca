- hosts: all
  gather_facts: false
  tasks:
    - name: Remove the folder
      file: { path: "{{ folder }}", state: absent }
