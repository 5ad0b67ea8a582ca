- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    # With no list, the name counts only if it is a package's own: one with a version may have been upgraded.
    noted: "{{ own_packages if own_packages | default(none) is not none else [ package_name ] }}"
    ours: "{{ noted | select('in', ansible_facts.packages) | list }}"
  tasks:
    - when: installed
      block:
        - name: Find the package manager
          ansible.builtin.setup:
            gather_subset: [ "!all", "!min", pkg_mgr ]

        - name: List the packages
          ansible.builtin.package_facts:

        - name: See whether other packages need it
          ansible.builtin.shell: |
            set -- {{ ours | map('quote') | join(' ') }}
            case {{ ansible_facts.pkg_mgr | quote }} in
            apt) steps=$(LC_ALL=C apt-get --simulate --no-auto-remove remove "$@") && [ "$(echo "$steps" | grep -Ec '^(Remv|Inst) ')" = $# ] ;;
            dnf* | yum* | zypper) rpm --erase --test "$@" ;;
            pacman) pacman --remove --print "$@" ;;
            apk) ;; # It keeps what is needed by itself.
            *) false ;;
            esac
          register: alone
          changed_when: false
          failed_when: false
          when: ours | length > 0

        - name: Remove the package
          ansible.builtin.package:
            name: "{{ ours }}"
            state: absent
          register: attempt
          until: attempt.msg | default('') is not search('Could not get lock|locked by another')
          retries: 150
          delay: 2
          when: alone.rc | default(1) == 0

        - name: Leave the package to those that need it
          ansible.builtin.command:
            argv: "{{ [ 'apt-mark', 'auto' ] + ours }}"
          when: alone.rc | default(0) != 0 and ansible_facts.pkg_mgr == "apt"
