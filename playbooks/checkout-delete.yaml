- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - ansible.builtin.import_tasks: checkout-run.yaml
      vars:
        git_calls: remove
      when: cloned

    - ansible.builtin.import_tasks: path-release.yaml
