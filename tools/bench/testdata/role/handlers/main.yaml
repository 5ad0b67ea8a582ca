- name: Reload
  command: cp {{ home }}/etc/settings {{ home }}/log/loaded
