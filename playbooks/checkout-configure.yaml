- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    runs_again_with: "{{ purged_folders }}"
    # A login in the URL would show in git's arguments and stay in .git/config. The user's name may be a token.
    login: "{{ git_repository | regex_findall('^(https?://)([^/:]*)(?::([^/]*))?@([^/@]+)') | first | default([]) | list }}"
  tasks:
    - name: Make the folder
      ansible.builtin.file:
        path: "{{ full_path }}"
        state: directory

    - ansible.builtin.import_tasks: checkout-run.yaml
      vars:
        git_calls: |
          {% if login %}
          log_in {{ [ login[0] ~ login[3], login[1] | urldecode, login[2] | urldecode ] | map('quote') | join(' ') }}
          {% endif %}
          {{ 'compare' if ansible_check_mode else 'check_out' }} {{ git_repository | regex_replace('^(https?://)[^/]*@', '\1') | quote }} {{ git_ref | quote }}

    - name: Return the commit
      ansible.builtin.set_stats:
        data:
          commit: "{{ git.stdout_lines | last | string }}"
      when: not ansible_check_mode
