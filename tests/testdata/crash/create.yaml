- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.shell: touch ~/machines/{{ node }} && echo {{ node }} create >> ~/journal
    - ansible.builtin.set_stats:
        data: { id: "{{ node }}-{{ size }}" }
