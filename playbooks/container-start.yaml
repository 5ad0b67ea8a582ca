- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ program-vars.yaml, container-vars.yaml ]
  vars:
    variable_style: plain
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
      when: (program_environment | list + program_environment.values() | select('string') | list) | join is search('\n')

    - name: Look for the running container
      ansible.builtin.shell: "{{ list_ours }} --filter status=running --filter label=opera.settings={{ digest }}"
      register: running
      check_mode: false
      changed_when: ansible_check_mode and running.stdout == ""

    # The environment goes through standard input and is not logged, so that a
    # secret in it shows in no process list and no system log.
    - name: Run the container
      ansible.builtin.shell:
        cmd: |
          set -e
          same=$({{ list_ours }} --all --filter label=opera.settings={{ digest }})
          [ -z "$same" ] || exec {{ engine }} start "$same"
          outdated=$({{ list_ours }} --all) volumes=
          if [ -n "$outdated" ]; then
            image={{ container_image | quote }}
            {{ engine }} image inspect -- "$image" >/dev/null 2>&1 || {{ engine }} pull -- "$image"
            # The data in a volume that the image asked for, and that has no name, goes on to the new container.
            volumes=$({{ engine }} container inspect --format {{ mounts_format | quote }} $outdated | grep -E '^[0-9a-f]{64}:' |
              grep -vE {{ (':(' ~ mount_points | map('regex_escape') | join('|') ~ ')/*$') | quote }} | sed 's/^/--volume=/')
            {{ engine }} rm --force $outdated
          fi
          set -f
          IFS='
          '
          exec {{ engine }} run --detach --restart unless-stopped --env-file /dev/stdin $volumes \
            --label opera.id={{ own_id }} --label opera.settings={{ digest }} {{ settings }}
        stdin: "# Written by opera.\n{{ environment_lines }}"
      vars:
        mounts_format: !unsafe '{{range .Mounts}}{{.Name}}:{{println .Destination}}{{end}}'
        mount_points: "{{ container_volumes | map('regex_replace', '^[^:]*:([^:]*?)/*(:.*)?$', '\\1') | reject('in', container_volumes) | list or [ '-' ] }}"
      register: started
      no_log: true
      check_mode: false
      failed_when: false
      when: running.stdout == "" and not ansible_check_mode

    - name: Check that it started
      ansible.builtin.fail:
        msg: "{{ started.stderr | string }}"
      when: started.rc | default(0) != 0

    # The engine reports success once it has launched it, and then restarts it for ever.
    - ansible.builtin.import_tasks: program-judge.yaml
      vars:
        question:
          find: "{{ find_program }}"
          explain: "{{ explain_program }}"
          settings: "{{ container_arguments | join(' ') }} {{ environment_lines }}"
          supervised: true
          isolated: "{{ container_network | default(none) != 'host' }}"
      when: not ansible_check_mode
