- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Check out the repository
      ansible.builtin.git:
        repo: "{{ git_repository }}"
        version: "{{ git_ref | string }}"
        dest: "{{ full_path }}"
      register: checkout

    - name: Return the commit
      ansible.builtin.set_stats:
        data:
          commit: "{{ checkout.after }}"
      when: not ansible_check_mode
