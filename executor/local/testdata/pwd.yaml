- hosts: all
  gather_facts: false
  tasks:
    - set_stats: { data: { pwd: "{{ lookup('env', 'PWD') }}" } }
