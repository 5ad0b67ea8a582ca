# The text and its environment go through standard input and are not logged,
# so that a secret in them shows in no process list and no system log.
- name: Run the command
  ansible.builtin.command:
    cmd: /bin/sh -e
    chdir: "{{ program_directory }}"
    stdin: |
      {{ environment_lines }}
      eval {{ shell_text | string | quote }} </dev/null
  register: shell_result
  no_log: true
  failed_when: false
  changed_when: not is_question

- name: Check how the command ended
  ansible.builtin.fail:
    msg: >-
      {{ shell_result.stderr | default('') or shell_result.stdout | default('') or shell_result.msg }}
      (exit code {{ shell_result.rc | default('unknown') }})
  when: not is_question and not ansible_check_mode and shell_result.rc | default(1) != 0
