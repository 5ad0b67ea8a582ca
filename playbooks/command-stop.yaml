# Before the command is changed or deleted, its undo is saved on the host, where its
# secrets are anyway. There is a file for each command that has run, in its folder and environment.
- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ node-id.yaml, program-vars.yaml ]
  vars:
    has_undo: "{{ undo_command | default(none) is not none }}"
    # A new command has not run if it failed, or if "unless" found its work done.
    is_done: "{{ has_run and last_command | default(none) in [ none, program_command | hash('sha256') ] }}"
    undo_file: "~/.{{ undo_id }}/{{ (shell_prelude ~ program_command) | hash('sha256') }}"
  tasks:
    - name: Choose a name of its own
      ansible.builtin.set_fact:
        undo_id: "{{ own_id | default('', true) or (new_id if is_done and has_undo else '') }}"

    - when: is_done and undo_id is truthy
      block:
        - name: Return that name
          ansible.builtin.set_stats:
            data:
              id: "{{ undo_id }}"
            aggregate: false

        - name: Save the undo
          ansible.builtin.shell:
            cmd: umask 077 && mkdir -p ~/.{{ undo_id }} && cat >{{ undo_file }}{{ '' if has_undo else ' && rm ' ~ undo_file }}
            stdin: "{{ shell_prelude }}{{ undo_command | default('') }}"
          no_log: true
