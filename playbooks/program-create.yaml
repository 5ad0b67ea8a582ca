- hosts: all
  gather_facts: false
  tasks:
    - name: Choose a name of its own
      ansible.builtin.set_stats:
        data:
          id: "{{ own_id or 'opera-' ~ lookup('ansible.builtin.password', '/dev/null', chars=['ascii_lowercase'], length=12) }}"
