- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ container-vars.yaml ]
  tasks:
    - name: Remove the container
      ansible.builtin.shell: |
        set -e
        ours=$({{ list_ours }} --all)
        [ -z "$ours" ] || {{ engine }} rm --force $ours
      when: own_id != ""
