# Runs program-judge.py with the task's "question". That goes through standard input and
# is not logged, so that a secret in it shows in no process list and no system log.
- name: Look at the program
  ansible.builtin.shell:
    cmd: exec "$(command -v python3 || echo /usr/libexec/platform-python)" -
    stdin: |
      {{ lookup('ansible.builtin.file', 'program-judge.py') }}
      main({{ question | to_json | to_json }})
  register: verdict
  no_log: true
  check_mode: false
  changed_when: false
  failed_when: false

- name: Check that it works
  ansible.builtin.fail:
    msg: "{{ (verdict.stderr | default('') or verdict.msg) | string }}"
  when: verdict.rc | default(1) != 0
