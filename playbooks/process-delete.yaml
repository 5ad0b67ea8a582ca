# A start that failed or was interrupted may have left it running.
- ansible.builtin.import_playbook: process-stop.yaml

- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove its command and log
      ansible.builtin.file:
        path: "~/.{{ own_id }}"
        state: absent
      when: own_id != ""
