- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove the folder with its content
      ansible.builtin.file:
        path: "{{ full_path }}"
        state: absent
      when: purge and full_path in created_paths

    - name: Put back the mode and owner of a folder that was there
      ansible.builtin.shell: |
        set -e
        folder={{ full_path | quote }}
        [ -d "$folder" ] || exit 0
        {% for key, program in [ ('owner', 'chown'), ('group', 'chgrp'), ('mode', 'chmod') ] if key in found_access %}
        {{ program }} {{ ('0' if key == 'mode' else '') ~ found_access[key] | quote }} "$folder/"
        {% endfor %}
      when: found_access | default(none) is truthy and full_path not in created_paths

    - ansible.builtin.import_tasks: path-release.yaml
