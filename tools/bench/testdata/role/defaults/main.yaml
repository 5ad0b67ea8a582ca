home: "{{ folder }}/{{ ansible_host }}/ROLE"
