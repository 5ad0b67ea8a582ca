- name: Apply a role
  hosts: all
  become: "{{ opera_become | default(lookup('ansible.builtin.config', 'DEFAULT_BECOME')) }}"
  gather_facts: "{{ opera_gather_facts | default(lookup('ansible.builtin.config', 'DEFAULT_GATHERING') != 'explicit') }}"
  tasks:
    - ansible.builtin.import_role:
        name: "{{ opera_role }}"
        tasks_from: "{{ opera_tasks_from | default('main') }}"
