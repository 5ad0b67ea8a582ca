- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Undo the work
      ansible.builtin.import_tasks: command-run.yaml
      vars:
        shell_text: "{{ undo_command | string }}"
        is_question: false
      when: has_run and undo_command | default(none) is not none
