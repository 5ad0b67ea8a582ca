- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - block:
        - name: Make a folder for the chart
          ansible.builtin.tempfile: { state: directory, prefix: opera-chart- }
          register: chart_copy
          check_mode: false
          changed_when: false
          when: chart_file is defined

        - name: Copy the chart
          ansible.builtin.copy: { src: "{{ playbook_dir }}/{{ helm_chart }}", dest: "{{ chart_copy.path }}/", mode: "0600", directory_mode: "0700" }
          check_mode: false
          changed_when: false
          diff: false
          when: chart_file is defined

        - ansible.builtin.include_tasks: helm-run.yaml
          vars: { helm_action: "{{ 'manifest' if ansible_check_mode else 'install' }}" }

        - name: Note the revision
          ansible.builtin.set_stats:
            data: { revision: "{{ (helm.stdout | from_json).revision }}" }
            aggregate: false
          changed_when: true
          when: not ansible_check_mode

        - name: Keep the manifest
          ansible.builtin.set_fact: { installed: "{{ helm }}" }
          no_log: true
          when: ansible_check_mode

        - ansible.builtin.include_tasks: helm-run.yaml
          vars: { helm_action: compare }
          when: ansible_check_mode

        - name: "Put right: {{ (helm.stdout | from_json).changes | default([]) | join(', ') }}"
          ansible.builtin.debug: { msg: "{{ (helm.stdout | from_json).changes }}" }
          changed_when: (helm.stdout | from_json).changes != []
          when: ansible_check_mode
      always:
        - name: Remove the chart's copy
          ansible.builtin.file: { path: "{{ chart_copy.path }}", state: absent }
          check_mode: false
          changed_when: false
          when: chart_copy.path is defined
