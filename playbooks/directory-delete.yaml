- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove the folder with its content
      ansible.builtin.file:
        path: "{{ full_path }}"
        state: absent
      when: purge and full_path in created_paths

    - ansible.builtin.import_tasks: path-release.yaml
