- name: Remove the folder
  ansible.builtin.file: { path: "{{ shop_folder }}", state: absent }
