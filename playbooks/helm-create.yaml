- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - ansible.builtin.import_tasks: helm-run.yaml
      vars: { helm_action: reach }

- ansible.builtin.import_playbook: program-create.yaml
