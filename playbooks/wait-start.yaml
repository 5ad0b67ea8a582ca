- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    # To tell drift, one look is enough.
    seconds: "{{ 1 if ansible_check_mode else wait_seconds }}"
  tasks:
    - name: Check the properties
      ansible.builtin.fail:
        msg: Give a url or a port to wait for.
      when: wait_url | default(none) is none and wait_port | default(none) is none

    - name: Set the deadline
      ansible.builtin.set_fact:
        deadline: "{{ now().timestamp() + seconds | int }}"

    - name: Wait for the port
      ansible.builtin.wait_for:
        host: "{{ wait_address }}"
        port: "{{ wait_port }}"
        timeout: "{{ seconds }}"
      register: connected
      check_mode: false
      failed_when: connected.msg is defined and not ansible_check_mode
      changed_when: connected.msg is defined and ansible_check_mode
      when: wait_port | default(none) is not none

    - name: Wait for the URL
      ansible.builtin.uri:
        url: "{{ wait_url }}"
        use_proxy: false
        timeout: 5
      register: answer
      until: answer.status | default(0) == 200 or now().timestamp() > deadline | float
      retries: "{{ seconds | int + 1 }}"
      delay: 1
      check_mode: false
      failed_when: answer.status | default(0) != 200 and not ansible_check_mode
      changed_when: answer.status | default(0) != 200 and ansible_check_mode
      when: wait_url | default(none) is not none
