- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ program-vars.yaml ]
  vars:
    runs_again_with: "{{ purged_folders }}"
    can_ask: "{{ unless_command | default(none) is not none }}"
  tasks:
    - name: Ask whether the work is done
      ansible.builtin.import_tasks: command-run.yaml
      vars:
        shell_text: "{{ unless_command | string }}"
        is_question: true
      check_mode: false
      when: can_ask

    - name: See whether the command is needed
      ansible.builtin.set_fact:
        needed: "{{ shell_result.rc | default(1) != 0 }}"
      changed_when: ansible_check_mode and can_ask and needed

    # With nothing to ask, check mode meets the command and says that it cannot tell.
    - name: Do the work
      ansible.builtin.include_tasks: command-run.yaml
      vars:
        shell_text: "{{ program_command | string }}"
        is_question: false
      when: needed and not (ansible_check_mode and can_ask)

    - name: Return what it printed
      ansible.builtin.set_stats:
        data:
          output: "{{ shell_result.stdout | string }}"
          ran: true
          command_digest: "{{ program_command | hash('sha256') | string }}"
          watch_digest: "{{ watched | to_json | hash('sha256') | string }}"
      when: needed and not ansible_check_mode
