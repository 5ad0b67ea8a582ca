- name: Reload ROLE
  command: cp {{ home }}/etc/settings {{ home }}/log/loaded
