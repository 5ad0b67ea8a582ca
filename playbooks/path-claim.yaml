# Ansible's modules would read a path with $ or .. as another than the one that is claimed here.
- name: Check the path
  ansible.builtin.fail:
    msg: The path must start with / or ~/, and hold no $ and no . or .. as a folder.
  when: wanted_path is not match('~?/+[^/]') or wanted_path is search('[$\n]|/[.][.]?(/|$)')

- name: See what is missing
  ansible.builtin.shell: |
    path={{ wanted_path | regex_replace('/+$', '') | quote }}
    case $path in "~/"*) path=$HOME${path#?} ;; esac
    wanted=$path
    printf '%s\n' "$path"
    while [ ! -e "$path" ] && [ ! -L "$path" ]; do
      printf '%s\n' "$path"
      path=$(dirname "$path")
    done
    # A parent that path-release.yaml marked now has a node of its own.
    {% if not ansible_check_mode %}
    [ "$path" != "$wanted" ] || python3 -c "import os, sys; os.removexattr(sys.argv[1], 'user.opera.parent')" "$path" 2>/dev/null
    {% endif %}
    # What cannot be seen may be there all the same.
    [ ! -d "$path" ] || cd "$path"
  register: survey
  check_mode: false
  changed_when: false

- name: Work out what is ours
  ansible.builtin.set_fact:
    claimed_path: "{{ survey.stdout_lines[0] }}"
    claimed: "{{ (created_paths + survey.stdout_lines[1:]) | unique(case_sensitive=true) | sort(reverse=true) }}"

- name: Note what is ours
  ansible.builtin.set_stats:
    data:
      full_path: "{{ claimed_path }}"
      created: "{{ claimed }}"
