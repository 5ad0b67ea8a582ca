- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Make the folder
      ansible.builtin.file:
        path: "{{ full_path }}"
        state: directory
        mode: "{{ path_mode or omit }}"
        owner: "{{ path_owner or omit }}"
        group: "{{ path_group or omit }}"
