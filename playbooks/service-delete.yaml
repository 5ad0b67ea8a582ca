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
      when: not found_unit.enabled | default(true)

    - name: Remove the unit that is ours
      when: not found_unit.present | default(true) and program_command | default(none) is not none
      block:
        - name: Remove its files
          ansible.builtin.file:
            path: "{{ unit_folder }}/{{ unit }}{{ item }}"
            state: absent
          loop: [ "", .env ]

        - name: Take it off the list of failed units
          ansible.builtin.command:
            argv: [ systemctl, "--{{ unit_scope }}", reset-failed, "{{ unit }}" ]
          failed_when: false

        - name: Tell systemd
          ansible.builtin.systemd:
            scope: "{{ unit_scope }}"
            daemon_reload: true
