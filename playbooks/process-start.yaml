- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ program-vars.yaml, process-vars.yaml ]
  tasks:
    - name: Make a folder for its log
      ansible.builtin.file:
        path: "~/.{{ own_id }}"
        state: directory
        mode: "0700"
      register: made

    - name: Write its command
      ansible.builtin.copy:
        content: |
          # Watching {{ watched | to_json | hash('sha256') }}
          {{ shell_prelude }}{{ program_command }}
        dest: "{{ made.path }}/run"
        mode: "0600"
      register: written

    - name: Start the process
      ansible.builtin.script:
        cmd: process-control.py {{ 'status' if ansible_check_mode else 'restart' if written is changed else 'start' }} {{ own_id }}
        executable: python3
      register: control
      check_mode: false
      changed_when: control.stdout is not search('running')
      failed_when: false

    - name: Check that it runs
      ansible.builtin.fail:
        msg: "{{ (control.stdout ~ control.stderr) | trim }}"
      when: control.rc != 0

    - ansible.builtin.import_tasks: program-judge.yaml
      vars:
        question:
          find: "{{ find_program }}"
          explain: "{{ explain_program }}"
          settings: "{{ program_command }} {{ environment_lines }}"
          supervised: false
      when: not ansible_check_mode

    - name: Return where it is
      ansible.builtin.set_stats:
        data: "{{ {'pid': control.stdout.split() | last | int, 'log': made.path ~ '/log'} }}"
      when: not ansible_check_mode
