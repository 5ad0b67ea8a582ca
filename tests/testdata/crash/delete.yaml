- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.shell: rm -f ~/machines/{{ node }} && echo {{ node }} delete >> ~/journal
