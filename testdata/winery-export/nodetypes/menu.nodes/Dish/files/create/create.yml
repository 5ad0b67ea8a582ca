- hosts: all
  gather_facts: false
  tasks:
    - name: Copy the recipe
      copy: { src: "{{ recipe }}", dest: "{{ folder }}/{{ dish }}.txt" }
