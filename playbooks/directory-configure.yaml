- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    runs_again_with: "{{ purged_folders }}"
    setting: >-
      {{ { 'mode': path_mode | default(none), 'owner': path_owner | default(none), 'group': path_group | default(none) }
      | dict2items | selectattr('value') | map(attribute='key') | list }}
  tasks:
    # Ansible would give the mode and owner to each parent that it makes, too.
    - name: Make its parents
      ansible.builtin.file:
        path: "{{ full_path | dirname }}"
        state: directory

    - name: Look at the folder
      ansible.builtin.stat:
        path: "{{ full_path }}"
        follow: true
      register: before
      when: setting | length > 0

    - name: Note the mode and owner that it had
      ansible.builtin.set_stats:
        data:
          found: "{{ had | dict2items | selectattr('key', 'in', setting) | items2dict | combine(found_access | default({}, true)) }}"
      vars:
        had: { mode: "{{ before.stat.mode | string }}", owner: "{{ before.stat.uid | string }}", group: "{{ before.stat.gid | string }}" }
      when: before.stat.exists | default(false)

    - name: Make the folder
      ansible.builtin.file:
        path: "{{ full_path }}"
        state: directory
        mode: "{{ path_mode | string if path_mode | default(none) else omit }}"
        owner: "{{ path_owner | string if path_owner | default(none) else omit }}"
        group: "{{ path_group | string if path_group | default(none) else omit }}"
