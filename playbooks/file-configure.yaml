- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars:
    runs_again_with: "{{ purged_folders }}"
    variables: "{{ file_variables }}"
  tasks:
    - name: Check the properties
      ansible.builtin.fail:
        msg: Give the file exactly one of content, source and template.
      when: "[ file_content, file_source, file_template ] | select('defined') | reject('none') | list | length != 1"

    - name: Check the source
      ansible.builtin.fail:
        msg: The source is a folder, but a File is one file.
      when: file_source | default(none) is truthy and [ playbook_dir, file_source ] | path_join is directory

    - name: Make its folder
      ansible.builtin.file:
        path: "{{ full_path | dirname }}"
        state: directory

    # Without "string", older Ansible reads text that looks like JSON as data.
    - name: Write the file
      ansible.builtin.copy:
        content: "{{ file_content | string }}"
        dest: "{{ full_path }}"
        mode: &mode "{{ path_mode | string if path_mode | default(none) else omit }}"
        owner: &owner "{{ path_owner | string if path_owner | default(none) else omit }}"
        group: &group "{{ path_group | string if path_group | default(none) else omit }}"
      register: written
      when: file_content | default(none) is not none

    - name: Copy the file
      ansible.builtin.copy:
        src: "{{ file_source | string }}"
        dest: "{{ full_path }}"
        mode: *mode
        owner: *owner
        group: *group
      register: copied
      when: file_source | default(none) is not none

    - name: Fill in the template
      ansible.builtin.template:
        src: "{{ file_template | string }}"
        dest: "{{ full_path }}"
        mode: *mode
        owner: *owner
        group: *group
      register: filled
      when: file_template | default(none) is not none

    - name: Return the checksum
      ansible.builtin.set_stats:
        data:
          checksum: "{{ [ written, copied, filled ] | selectattr('checksum', 'defined') | map(attribute='checksum') | first | string }}"
      when: not ansible_check_mode
