- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ program-vars.yaml, service-vars.yaml ]
  vars:
    digest: "{{ (watched | to_json | hash('sha256') if watched else '') | string }}"
    has_command: "{{ program_command | default(none) is not none }}"
    has_user: "{{ unit_user | default(none) is truthy }}"
    has_settings: "{{ has_command or has_user or program_environment | length > 0 or program_directory != '~' }}"
    # To systemd, %h is root's home whoever the user is, and a home that is missing is fatal without the "-".
    home: "{{ (ansible_facts.getent_passwd.values() | first)[4] | replace('%', '%%') if has_user else '%h' }}"
    folder: >-
      {{ home ~ program_directory[1:] | replace('%', '%%') if program_directory is match('~/')
      else '-~' if program_directory == '~' and has_user else program_directory | replace('%', '%%') }}
    environment_file: "EnvironmentFile={{ unit_folder | replace('~', '%h') }}/{{ unit }}{{ '.env' if has_command else '.d/opera.env' }}"
    command_line: "{{ program_command | trim | regex_replace('(?<!\\\\)\n', ' ') | string }}"
    variable_style: unit
    # systemd shows Environment= lines to every user, but not a file's content.
    environment_text: "# Written by opera.\n{{ environment_lines }}"
    own_unit: |
      [Unit]
      Description={{ unit_name }}, deployed by opera
      After=network.target

      [Service]
      ExecStart={{ command_line }}
      WorkingDirectory={{ folder }}
      {{ environment_file }}
      Restart=on-failure
      {% if has_user %}
      User={{ unit_user }}
      {% endif %}

      [Install]
      WantedBy={{ 'multi-user.target' if as_root else 'default.target' }}
    drop_in: |
      [Service]
      {{ environment_file }}
      {% if program_directory != '~' %}
      WorkingDirectory={{ folder }}
      {% endif %}
      {% if has_user %}
      User={{ unit_user }}
      {% endif %}
    files: "{{ [ '.env', '' ] if has_command else [ '.d/opera.env', '.d/opera.conf' ] }}"
  tasks:
    # Another node may have brought the unit since.
    - ansible.builtin.import_tasks: service-survey.yaml

    - name: Check whose unit it is
      ansible.builtin.fail:
        msg: >-
          {{ unit }} {{ 'exists already: leave out the command, or choose another name' if found.present
          else 'does not exist: give it a command, or depend on the node that installs it' }}.
      when: found.present == has_command

    - name: Find the user's home
      ansible.builtin.getent:
        database: passwd
        key: "{{ unit_user | string }}"
      when: has_user and program_directory is match('~/')

    - name: Make the folder for units
      ansible.builtin.file:
        path: "{{ (unit_folder ~ '/' ~ unit ~ files[0]) | dirname }}"
        state: directory
      register: made
      when: has_settings

    - name: Write the unit's settings
      ansible.builtin.copy:
        content: "{{ (environment_text if item == files[0] else own_unit if has_command else drop_in) | string }}"
        dest: "{{ made.path }}/{{ (unit ~ item) | basename }}"
        mode: "{{ ('0600' if item == files[0] else '0644') | string }}"
      loop: "{{ files }}"
      register: written
      when: has_settings

    - name: Remove the settings that it no longer has
      ansible.builtin.file:
        path: "{{ unit_folder }}/{{ unit }}{{ item }}"
        state: absent
      loop: "{{ files }}"
      register: removed
      when: not has_settings

    - name: Let the user's services run while the user is logged out
      ansible.builtin.shell: |
        [ "$(loginctl show-user "$(id -u)" --value --property=Linger 2>/dev/null)" = no ] || exit 0
        echo changed
        {% if not ansible_check_mode %}
        loginctl enable-linger --no-ask-password && exit
        echo "The service would end when $(id -un) logs out. On its host, run: sudo loginctl enable-linger $(id -un)" >&2
        exit 1
        {% endif %}
      register: lingering
      check_mode: false
      changed_when: lingering.stdout is search('changed')
      when: not as_root

    - name: Start the service
      ansible.builtin.systemd:
        name: "{{ unit }}"
        scope: "{{ unit_scope }}"
        state: "{{ 'restarted' if written is changed or removed is changed or digest != last_digest else 'started' }}"
        enabled: true
        daemon_reload: "{{ has_settings or removed is changed }}"
      register: started
      when: not (ansible_check_mode and written is changed)

    # To systemd a command has started once it has been launched.
    - ansible.builtin.import_tasks: program-judge.yaml
      vars:
        question:
          find: "{{ find_program }}"
          explain: "{{ explain_program }}"
          settings: "{{ program_command }} {{ environment_text }}"
          supervised: true
      when: has_command and not ansible_check_mode

    - name: Note what it was started with
      ansible.builtin.set_stats:
        data:
          watch_digest: "{{ digest | string }}"
