# start-stop-daemon exits with 1 if the server is running already.
- name: Start the server
  ansible.builtin.command: >-
    /sbin/start-stop-daemon --start {{ '--test' if ansible_check_mode else '' }} --background
    --chdir {{ server_folder | quote }} --make-pidfile --pidfile {{ server_folder | quote }}/pid
    --startas {{ program }} -- {{ arguments }}
  register: launch
  check_mode: false
  changed_when: launch.rc == 0
  failed_when: launch.rc > 1

- name: Wait for its port
  ansible.builtin.wait_for:
    host: "{{ listen_address }}"
    port: "{{ listen_port }}"
    timeout: 30
  when: not ansible_check_mode
