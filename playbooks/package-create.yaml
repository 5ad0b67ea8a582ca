- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Find the package manager
      ansible.builtin.setup:
        gather_subset: [ "!all", "!min", pkg_mgr ]

    - name: Refresh the list of packages
      ansible.builtin.apt:
        cache_valid_time: 3600
      changed_when: false
      when: as_root and ansible_facts.pkg_mgr == "apt" and not ansible_check_mode

    - name: Install the package
      ansible.builtin.package:
        name: "{{ package_name }}"
        state: present
      register: installation

    - name: Note whether it is ours
      ansible.builtin.set_stats:
        data:
          installed: "{{ installed or installation is changed }}"
