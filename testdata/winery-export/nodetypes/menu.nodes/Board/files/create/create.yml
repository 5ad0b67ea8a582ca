- hosts: all
  gather_facts: false
  tasks:
    - name: Make the folder
      file: { path: "{{ folder }}", state: directory }
    - name: Write the heading
      template: { src: "{{ heading }}", dest: "{{ folder }}/menu.txt" }
    - name: Return its path
      set_stats: { data: { heading_file: "{{ folder }}/menu.txt" } }
