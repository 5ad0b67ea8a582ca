- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ service-vars.yaml ]
  tasks:
    # A unit that was missing, and that this node did not write, came from someone else.
    - name: See whether the unit is ours
      ansible.builtin.shell: "{{ unit_is_ours }}"
      register: written_by_opera
      changed_when: false
      failed_when: false
      when: not found_unit.present | default(true)

    - name: Work out what to take back
      ansible.builtin.set_fact:
        is_ours: "{{ written_by_opera.rc | default(1) == 0 }}"
        is_borrowed: "{{ found_unit.present | default(false) }}"

    - name: Stop the service, unless it was running before
      ansible.builtin.systemd:
        name: "{{ unit }}"
        scope: "{{ unit_scope }}"
        state: stopped
      register: stopping
      failed_when: stopping is failed and stopping.msg is not search('Could not find')
      when: is_ours or is_borrowed and not found_unit.active
