- name: Run a part of a role
  hosts: all
  become: "{{ opera_become | default(lookup('ansible.builtin.config', 'DEFAULT_BECOME')) }}"
  gather_facts: "{{ opera_gather_facts | default(lookup('ansible.builtin.config', 'DEFAULT_GATHERING') != 'explicit') }}"
  vars:
    # Stopping, removing or checking a role must not apply those that it depends on.
    opera_without_dependencies: true
  tasks:
    - ansible.builtin.include_role:
        name: "{{ opera_role }}"
        tasks_from: "{{ opera_tasks_from }}"
