- hosts: all
  gather_facts: false
  tasks:
    - name: Say the round
      ansible.builtin.debug:
        msg: "round {{ round }}"
