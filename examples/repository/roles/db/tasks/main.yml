- name: Make the folder
  ansible.builtin.file: { path: "{{ shop_folder }}", state: directory, mode: "0755" }

- name: Write the settings
  ansible.builtin.template: { src: db.conf.j2, dest: "{{ shop_folder }}/db.conf", mode: "0600" }
