unit: "{{ unit_name | regex_replace('[.]service$', '') }}.service"
unit_scope: "{{ 'system' if as_root else 'user' }}"
unit_folder: "{{ '/etc/systemd/system' if as_root else '~/.config/systemd/user' }}"
# Succeeds if opera wrote the unit's file.
unit_is_ours: "grep -qs '^Description=.*, deployed by opera$' {{ unit_folder }}/{{ unit | quote }}"
show_unit: systemctl --{{ unit_scope }} show {{ unit | quote }}
find_program: |
  {{ show_unit }} --property=ActiveState | grep -Eqx 'ActiveState=(active|reloading)'
  echo running $({{ show_unit }} --value --property=MainPID) $({{ show_unit }} --property=NRestarts | sed -n s/^NRestarts=//p)
explain_program: >-
  echo "Its last exit code was $({{ show_unit }} --value --property=ExecMainStatus).
  On its host, see: journalctl --{{ unit_scope }} -u {{ unit }}"
