- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Make the folder
      ansible.builtin.file:
        path: "{{ full_path }}"
        state: directory
        mode: "{{ path_mode | default(omit, true) }}"
        owner: "{{ path_owner | default(omit, true) }}"
        group: "{{ path_group | default(omit, true) }}"
