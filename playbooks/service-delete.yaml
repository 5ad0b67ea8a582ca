# A start that failed or was interrupted may have left it running.
- ansible.builtin.import_playbook: service-stop.yaml

- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ service-vars.yaml ]
  tasks:
    - name: Disable the service, unless it was enabled before
      ansible.builtin.systemd:
        name: "{{ unit }}"
        scope: "{{ unit_scope }}"
        enabled: false
      register: disabling
      failed_when: disabling is failed and disabling.msg is not search('Could not find')
      when: is_ours or is_borrowed and not found_unit.enabled

    - name: Remove the unit that is ours
      ansible.builtin.shell: |
        rm -f {{ unit_folder }}/{{ unit | quote }}.env {{ unit_folder }}/{{ unit | quote }} || exit
        systemctl --{{ unit_scope }} reset-failed {{ unit | quote }}
        systemctl --{{ unit_scope }} daemon-reload
      when: is_ours

    - name: Take our settings from another's unit
      ansible.builtin.shell: |
        set -e
        folder={{ unit_folder }}/{{ unit | quote }}.d
        [ -e "$folder/opera.env" ] || exit 0
        rm -f "$folder/opera.conf" "$folder/opera.env"
        rmdir "$folder" 2>/dev/null || true
        systemctl --{{ unit_scope }} daemon-reload
        systemctl --{{ unit_scope }} try-restart {{ unit | quote }}
      when: is_borrowed and program_command | default(none) is none
