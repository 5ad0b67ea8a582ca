- name: Make the folders
  file: { path: "{{ home }}/{{ item }}", state: directory, mode: "0755" }
  loop: [ etc, data, log ]
- name: Write the settings
  template: { src: settings.j2, dest: "{{ home }}/etc/settings", mode: "0644" }
  notify: Reload
- name: Copy the banner
  copy: { src: banner, dest: "{{ home }}/etc/banner", mode: "0644" }
- name: Register the service
  lineinfile: { path: "{{ folder }}/{{ ansible_host }}/services", line: "{{ role_name }}", create: true, mode: "0644" }
- name: Look at the settings
  stat: { path: "{{ home }}/etc/settings" }
  register: settings
- name: Read the banner
  command: cat {{ home }}/etc/banner
  register: banner
  changed_when: false
- name: Remember the size
  set_fact: { size: "{{ settings.stat.size }}" }
- name: Check both
  assert: { that: [ size | int > 0, banner.stdout == 'Welcome' ] }
