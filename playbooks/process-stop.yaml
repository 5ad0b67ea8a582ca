- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Stop the process
      ansible.builtin.script:
        cmd: process-control.py stop {{ own_id }}
        executable: python3
      register: control
      failed_when: false
      when: own_id != ""

    - name: Check that it has ended
      ansible.builtin.fail:
        msg: "{{ (control.stdout ~ control.stderr) | trim }}"
      when: control.rc | default(0) != 0
