- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    ours: "{{ container_engine | quote }} ps --quiet --filter label=opera.id={{ own_id }}"
    settings: >-
      --name {{ container_name | quote }}
      {% for mapping in container_ports %} --publish {{ mapping | quote }} {% endfor %}
      {% for volume in container_volumes %} --volume {{ volume | quote }} {% endfor %}
      {% if container_network | default(none) %} --network {{ container_network | quote }} {% endif %}
      -- {{ ([ container_image ] + container_arguments) | map('quote') | join(' ') }}
    digest: "{{ [ own_id, settings, program_environment, watched ] | to_json(sort_keys=true) | hash('sha256') }}"
  tasks:
    - name: Check the environment
      ansible.builtin.fail:
        msg: A container's environment variables cannot hold line breaks.
      when: program_environment.items() | map('join') | join is search('\n')

    - name: Look for the running container
      ansible.builtin.shell: "{{ ours }} --filter status=running --filter label=opera.settings={{ digest }}"
      register: running
      check_mode: false
      changed_when: ansible_check_mode and running.stdout == ""

    # The environment goes through standard input and is not logged, so that a
    # secret in it shows in no process list and no system log.
    - name: Run the container
      ansible.builtin.shell:
        cmd: |
          set -e
          engine={{ container_engine | quote }}
          same=$({{ ours }} --all --filter label=opera.settings={{ digest }})
          [ -z "$same" ] || exec "$engine" start "$same"
          outdated=$({{ ours }} --all)
          [ -z "$outdated" ] || "$engine" rm --force $outdated
          exec "$engine" run --detach --restart unless-stopped --env-file /dev/stdin \
            --label opera.id={{ own_id }} --label opera.settings={{ digest }} {{ settings }}
        stdin: |
          # Written by opera.
          {% for key, value in program_environment.items() %}
          {{ key }}={{ value }}
          {% endfor %}
      register: started
      no_log: true
      check_mode: false
      failed_when: false
      when: running.stdout == "" and not ansible_check_mode

    - name: Check that it started
      ansible.builtin.fail:
        msg: "{{ started.stderr }}"
      when: started.rc | default(0) != 0

    # The engine reports success once it has launched it, and then restarts it for ever.
    - name: See whether it stays up
      ansible.builtin.shell: |
        engine={{ container_engine | quote }} name={{ container_name | quote }}
        process() { "$engine" container inspect --format '{{ "{{.State.Pid}}" }}' "$name"; }
        for try in 1 2 3 4 5 6; do
          before=$(process)
          sleep 0.5
          [ "$before" = 0 ] || [ "$before" != "$(process)" ] || exit 0
        done
        echo "The container does not stay up. It printed:" >&2
        "$engine" logs --tail 5 "$name" >&2
        exit 1
      when: started is changed
