- name: Restart the app
  ansible.builtin.copy: { content: "{{ app_version }}\n", dest: "{{ shop_folder }}/running", mode: "0644" }
