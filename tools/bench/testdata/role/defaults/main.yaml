home: "{{ folder }}/{{ ansible_host }}/{{ role_name }}"
