new_id: "{{ 'opera-' ~ lookup('ansible.builtin.password', '/dev/null', chars=['ascii_lowercase'], length=12) }}"
