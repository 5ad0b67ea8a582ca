- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ service-vars.yaml ]
  tasks:
    - name: Note the unit as it was found
      when: found_unit | length == 0
      block:
        - name: Ask systemd
          ansible.builtin.command:
            argv: [ systemctl, "--{{ unit_scope }}", show, "--property=LoadState,ActiveState,UnitFileState", "{{ unit }}" ]
          register: shown
          check_mode: false
          changed_when: false

        - name: Return its answer
          ansible.builtin.set_stats:
            data:
              found:
                present: "{{ 'LoadState=not-found' not in shown.stdout_lines }}"
                active: "{{ 'ActiveState=inactive' not in shown.stdout_lines and 'ActiveState=failed' not in shown.stdout_lines }}"
                enabled: "{{ 'UnitFileState=disabled' not in shown.stdout_lines and 'LoadState=not-found' not in shown.stdout_lines }}"
