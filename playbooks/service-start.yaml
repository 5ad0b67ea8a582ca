- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ service-vars.yaml ]
  vars:
    digest: "{{ watched | to_json | hash('sha256') if watched else '' }}"
  tasks:
    - name: Check whose unit it is
      ansible.builtin.fail:
        msg: >-
          {{ unit }} {{ 'exists already: leave out the command, or choose another name' if found_unit.present
          else 'does not exist: give it a command, or depend on the node that installs it' }}.
      when: found_unit.present != (program_command | default(none) is none)

    - name: Make the folder for units
      ansible.builtin.file:
        path: "{{ unit_folder }}"
        state: directory
      register: made
      when: not found_unit.present

    # systemd shows Environment= lines to every user, but not a file's content.
    - name: Write the unit and its environment
      ansible.builtin.copy:
        content: "{{ texts[item] }}"
        dest: "{{ made.path }}/{{ unit }}{{ item }}"
        mode: "{{ '0600' if item else '0644' }}"
      loop: [ .env, "" ]
      vars:
        texts:
          .env: |
            # Written by opera.
            {% for key, value in program_environment.items() %}
            {{ key }}={{ value | string | quote }}
            {% endfor %}
          "": |
            [Unit]
            Description={{ unit_name }}, deployed by opera
            After=network.target

            [Service]
            ExecStart={{ program_command | trim | replace('\n', ' ') }}
            WorkingDirectory={{ program_directory | replace('%', '%%') | regex_replace('^~/', '%h/') }}
            EnvironmentFile={{ unit_folder | replace('~', '%h') }}/{{ unit }}.env
            Restart=on-failure
            {% if unit_user | default(none) %}
            User={{ unit_user }}
            {% endif %}

            [Install]
            WantedBy={{ 'multi-user.target' if as_root else 'default.target' }}
      register: written
      when: not found_unit.present

    - name: Start the service
      ansible.builtin.systemd:
        name: "{{ unit }}"
        scope: "{{ unit_scope }}"
        state: "{{ 'restarted' if written is changed or digest != last_digest else 'started' }}"
        enabled: true
        daemon_reload: "{{ not found_unit.present }}"
      register: started
      when: not (ansible_check_mode and written is changed)

    # To systemd a command has started once it has been launched.
    - name: See whether it stays up
      ansible.builtin.shell: |
        show() { systemctl --{{ unit_scope }} show --value --property="$1" {{ unit | quote }}; }
        for try in 1 2 3 4 5 6; do
          before=$(show MainPID)
          sleep 0.5
          [ "$before" = 0 ] || [ "$before" != "$(show MainPID)" ] || exit 0
        done
        echo "It does not stay up (exit code $(show ExecMainStatus)). On its host, see: journalctl --{{ unit_scope }} -u {{ unit }}" >&2
        exit 1
      when: started is changed and not found_unit.present and not ansible_check_mode

    - name: Note what it was started with
      ansible.builtin.set_stats:
        data:
          watch_digest: "{{ digest }}"
