# Adds a line to the file "ran" in dir, then waits while "hold-LABEL" is there,
# and fails if "fail" is.
- hosts: all
  gather_facts: false
  tasks:
    - name: Note the run
      ansible.builtin.shell: |
        printenv OPERA_TOKEN >> ran
        echo "$LINE" >> ran
        while [ -e hold-{{ label }} ]; do sleep 0.05; done
        echo "logging in with $PASSWORD"
        [ ! -e fail ]
      args:
        chdir: "{{ dir }}"
      environment:
        LINE: "{{ label }}: {{ text }}"
        PASSWORD: "{{ password }}"
