unit: "{{ unit_name | regex_replace('[.]service$', '') }}.service"
unit_scope: "{{ 'system' if as_root else 'user' }}"
unit_folder: "{{ '/etc/systemd/system' if as_root else '~/.config/systemd/user' }}"
