- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Stop the process
      ansible.builtin.script:
        cmd: process-control.py stop {{ own_id }}
        executable: python3
      when: own_id != ""
