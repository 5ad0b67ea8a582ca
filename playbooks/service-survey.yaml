# Sets "found" to how the unit was before this node, and notes it once the unit is someone else's.
- name: Ask systemd
  ansible.builtin.shell: |
    {{ show_unit }} --property=LoadState,ActiveState,UnitFileState || exit
    ! {{ unit_is_ours }} || echo ours
  register: shown
  check_mode: false
  changed_when: false
  when: not found_unit.present | default(false)

- name: Work out how the unit was found
  ansible.builtin.set_fact:
    found: "{{ found_unit if shown is skipped or found_unit | length > 0 and 'ours' in lines else now }}"
  vars:
    lines: "{{ shown.stdout_lines }}"
    now:
      present: "{{ 'LoadState=not-found' not in lines }}"
      active: "{{ 'ActiveState=inactive' not in lines and 'ActiveState=failed' not in lines }}"
      enabled: "{{ 'UnitFileState=disabled' not in lines and 'LoadState=not-found' not in lines }}"

- name: Note how the unit was found
  ansible.builtin.set_stats:
    data:
      found: "{{ found }}"
    aggregate: false
