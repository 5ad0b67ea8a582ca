- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ service-vars.yaml ]
  tasks:
    - name: Stop the service, unless it was running before
      ansible.builtin.systemd:
        name: "{{ unit }}"
        scope: "{{ unit_scope }}"
        state: stopped
      register: stopping
      failed_when: stopping is failed and stopping.msg is not search('Could not find')
      when: not found_unit.active | default(true)
