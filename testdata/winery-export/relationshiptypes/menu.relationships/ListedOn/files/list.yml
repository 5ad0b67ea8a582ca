- hosts: all
  gather_facts: false
  tasks:
    - name: List the dish
      lineinfile: { path: "{{ heading_file }}", line: "{{ dish }}" }
