# An Ansible that is newer than those tested must pass this before it takes the warm path.
- hosts: all
  gather_facts: false
  become: false
  tags: always
  vars:
    file: "{{ ansible_remote_tmp }}/copied"
  tasks:
    - copy: { content: "{{ 6 * 7 }} é", dest: "{{ file }}" }
      register: first
      notify: handle
    - copy: { content: "{{ 6 * 7 }} é", dest: "{{ file }}" }
      register: second
    - shell: echo "$OPERA_WORD"; exit {{ item }}
      environment: { OPERA_WORD: given }
      loop: [0, 3]
      register: looped
      ignore_errors: true
    - meta: flush_handlers
    - assert:
        that:
          - first is changed and second is not changed and lookup('file', file) == '42 é'
          - looped is failed and looped.results | map(attribute='rc') | list == [0, 3]
          - looped.results[0].stdout == 'given' and handled.stdout == ''
  handlers:
    - name: handle
      shell: echo "$OPERA_WORD"
      register: handled
