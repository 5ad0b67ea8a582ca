# Runs helm-release.py with the task's helm_action. All goes through standard input and is
# not logged, so that a secret shows in no process list and no system log.
- name: Run helm
  ansible.builtin.shell:
    cmd: exec "$(command -v python3 || echo /usr/libexec/platform-python)" -
    stdin: |
      {{ lookup('ansible.builtin.file', 'helm-release.py') }}
      main({{ {
        'action': helm_action, 'id': own_id, 'name': release_name, 'namespace': release_namespace | default(none),
        'kubeconfig': helm_kubeconfig | default(none), 'credentials': helm_credentials | default(none), 'context': helm_context | default(none),
        'chart': helm_chart | default(none), 'chart_folder': chart_copy.path | default(none),
        'repository': helm_repository | default(none), 'version': helm_version | default(none), 'values': helm_values | default(none),
        'take_over': take_over | default(false), 'wait': helm_wait | default(none), 'timeout': helm_timeout | default(none),
        'objects': (installed.stdout | from_json).manifest | from_yaml_all | list if helm_action == 'compare' else none,
      } | to_json | to_json }})
  register: helm
  no_log: true
  check_mode: false
  changed_when: false
  failed_when: false

- name: Check how helm ended
  ansible.builtin.fail:
    msg: "{{ (helm.stderr | default('') or helm.msg) | string }}"
  when: helm.rc | default(1) != 0
