- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    # Ansible would give the mode and owner to each parent that it makes, too.
    - name: Make its parents
      ansible.builtin.file:
        path: "{{ full_path | dirname }}"
        state: directory

    - name: Make the folder
      ansible.builtin.file:
        path: "{{ full_path }}"
        state: directory
        mode: "{{ path_mode | default(omit, true) }}"
        owner: "{{ path_owner | default(omit, true) }}"
        group: "{{ path_group | default(omit, true) }}"
