# Runs the task's git_calls, which use checkout-git.sh. They go through standard input and
# are not logged, so that a password shows in no process list and no system log.
# Whoever owns .git can make git run anything, so root leaves such a clone to its owner.
- name: Run git
  ansible.builtin.shell:
    cmd: |
      cd {{ full_path | quote }} || { cat >/dev/null; echo changed; [ ! -e {{ full_path | quote }} ]; exit; }
      if [ "$(id -u)" = 0 ] && [ -e .git ] && [ ! -O .git ]; then
        exec su -s /bin/sh "$(ls -dlL .git | awk '{ print $3 }')"
      fi
      exec /bin/sh
    stdin: |
      set -e
      export GIT_TERMINAL_PROMPT=0
      {{ lookup('ansible.builtin.file', 'checkout-git.sh') }}
      {
      {{ git_calls }}
      } </dev/null
  register: git
  no_log: true
  check_mode: false
  failed_when: false
  changed_when: "'changed' in git.stdout_lines | default([])"

- name: Check how git ended
  ansible.builtin.fail:
    msg: "{{ (git.stderr | default('') or git.msg) | string }}"
  when: git.rc | default(1) != 0
