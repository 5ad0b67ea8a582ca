- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    # A password in the URL would show in git's arguments and stay in .git/config.
    # A long word in the user's place is a token, which goes with an empty password.
    with_password: "{{ git_repository | regex_replace('^(https?://[A-Za-z0-9_-]{20,})@', '\\1:@') }}"
    login: "{{ with_password | regex_search('^https?://[^/:]*:[^/]*@[^/]+') }}"
    # The empty helper keeps the user's own from storing it.
    git_settings:
      GIT_CONFIG_PARAMETERS: >-
        'credential.helper=' 'credential.helper=store --file="{{ login_file.path | default }}"'
  tasks:
    - block:
        - name: Make a private file for the login
          ansible.builtin.tempfile:
          register: login_file
          check_mode: false
          changed_when: false
          when: login is truthy

        - name: Write the login
          ansible.builtin.command:
            argv: [ tee, "{{ login_file.path }}" ]
            stdin: "{{ login }}"
          no_log: true
          check_mode: false
          changed_when: false
          when: login is truthy

        - name: Check out the repository
          ansible.builtin.git:
            repo: "{{ git_repository | regex_replace('^(https?://)[^/]*@', '\\1') if login else git_repository }}"
            version: "{{ git_ref | string }}"
            dest: "{{ full_path }}"
          environment: "{{ git_settings if login else {} }}"
          register: checkout
      always:
        - name: Remove the login
          ansible.builtin.file:
            path: "{{ login_file.path }}"
            state: absent
          check_mode: false
          changed_when: false
          when: login_file.path is defined

    - name: Return the commit
      ansible.builtin.set_stats:
        data:
          commit: "{{ checkout.after }}"
      when: not ansible_check_mode
