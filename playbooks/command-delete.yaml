- ansible.builtin.import_playbook: command-stop.yaml

- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    # An older undo may fail because a newer one has left it nothing to do.
    - name: Undo the work, the newest first
      ansible.builtin.shell: |
        cd && cd .{{ undo_id }} 2>/dev/null || exit 0
        seen=
        for file in $(ls -t); do
          sum=$(cksum <"$file")
          case $seen in *"($sum)"*) continue ;; esac
          script=$PWD/$file
          (cd && exec /bin/sh -e "$script" </dev/null) || { code=$?; [ -n "$seen" ] || exit $code; }
          seen="$seen($sum)"
        done
        cd && rm -rf .{{ undo_id }}
      register: undone
      failed_when: false
      when: undo_id is truthy

    - name: Check how the undo ended
      ansible.builtin.fail:
        msg: "{{ undone.stderr or undone.stdout or undone.msg }} (exit code {{ undone.rc }})"
      when: undone.rc | default(0) != 0
