- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove the package
      ansible.builtin.package:
        name: "{{ package_name }}"
        state: absent
      when: installed
