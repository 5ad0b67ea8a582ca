- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Ask whether the work is done
      ansible.builtin.import_tasks: command-run.yaml
      vars:
        shell_text: "{{ unless_command | string }}"
        is_question: true
      when: unless_command is not none

    - name: Decide whether to run it
      ansible.builtin.set_fact:
        needed: "{{ unless_command is none or shell_result.rc | default(1) != 0 }}"
      changed_when: ansible_check_mode and unless_command is not none and shell_result.rc | default(1) != 0

    - name: Do the work
      when: needed
      block:
        - ansible.builtin.import_tasks: command-run.yaml
          vars:
            shell_text: "{{ program_command | string }}"
            is_question: false

        - name: Return what it printed
          ansible.builtin.set_stats:
            data:
              output: "{{ shell_result.stdout | string }}"
              ran: true
              watch_digest: "{{ watched | to_json | hash('sha256') }}"
          when: not ansible_check_mode
