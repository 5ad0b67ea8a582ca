- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ service-vars.yaml ]
  tasks:
    - ansible.builtin.import_tasks: service-survey.yaml
