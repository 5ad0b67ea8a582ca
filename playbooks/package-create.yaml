- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    is_apt: "{{ ansible_facts.pkg_mgr == 'apt' }}"
  tasks:
    - name: Find the package manager
      ansible.builtin.setup:
        gather_subset: [ "!all", "!min", pkg_mgr ]

    # This fails for a package that the host has not heard of yet.
    - name: See whether the package is there
      ansible.builtin.package:
        name: "{{ package_name | string }}"
        state: present
      check_mode: true
      ignore_errors: "{{ not ansible_check_mode }}"
      register: trial

    - when: (trial is changed or trial is failed) and not ansible_check_mode
      block:
        # However fresh the list is, a source may have been added since.
        - name: Refresh the list of packages
          ansible.builtin.apt:
            update_cache: true
            update_cache_retries: 2
            lock_timeout: 0
          # apt does not wait its turn, behind another node or the host's own upgrades.
          register: attempt
          until: &not_locked attempt.msg | default('') is not search('Could not get lock|locked by another')
          retries: 150
          delay: 2
          changed_when: false
          when: is_apt

        - name: List the packages before
          ansible.builtin.package_facts:
          register: before

        - block:
            - name: Install the package
              ansible.builtin.package:
                name: "{{ package_name | string }}"
                state: present
                fail_on_autoremove: "{{ true if is_apt else omit }}"
              register: attempt
              until: *not_locked
              retries: 150
              delay: 2
          always:
            - name: List the packages after
              ansible.builtin.package_facts:

            # The name may hold a version, as in db=2 and db-2, an architecture, a release or a *.
            - name: Note which are ours
              ansible.builtin.set_stats:
                data:
                  installed: true
                  packages: "{{ ours }}"
              when: ours | length > 0
              vars:
                new: "{{ ansible_facts.packages | list | difference(before.ansible_facts.packages | list) }}"
                bare: "{{ package_name | regex_replace('[=<>:/ ].*', '') | string }}"
                names: "{{ [ bare ] if is_apt else [ bare, bare | regex_replace('-[0-9][^-]*(-[0-9][^-]*)?$|[.][^.]*$', '') ] }}"
                pattern: "({{ names | map('regex_escape') | join('|') | replace('\\*', '.*') }})$"
                ours: "{{ new | select('match', pattern) | list }}"
