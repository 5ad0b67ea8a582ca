- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ program-vars.yaml, service-vars.yaml ]
  tasks:
    - ansible.builtin.import_tasks: program-judge.yaml
      vars:
        question:
          find: "{{ find_program }}"
          explain: "{{ explain_program }}"
          health: "{{ health | default(none) }}"
          prelude: "{{ go_home if unit_user | default(none) is truthy and program_directory is match('~/') else '' }}{{ shell_prelude }}"
        # In the directory of a unit with a user, ~ is that user's home.
        go_home: |
          cd "$(getent passwd {{ unit_user | string | quote }} | cut -d: -f6)" || exit
