- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ program-vars.yaml, process-vars.yaml ]
  tasks:
    - ansible.builtin.import_tasks: program-judge.yaml
      vars:
        question:
          find: "{{ find_program }}"
          explain: "{{ explain_program }}"
          health: "{{ health | default(none) }}"
          prelude: "{{ shell_prelude }}"
