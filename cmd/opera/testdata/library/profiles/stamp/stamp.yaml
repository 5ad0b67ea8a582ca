- hosts: all
  gather_facts: false
  tasks:
    - copy: { src: ink, dest: "{{ lookup('env', 'WORK') }}/stamp" }
