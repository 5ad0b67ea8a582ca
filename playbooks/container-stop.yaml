- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  vars_files: [ container-vars.yaml ]
  tasks:
    - name: Stop the container
      ansible.builtin.shell: |
        set -e
        ours=$({{ list_ours }})
        [ -z "$ours" ] || {{ engine }} stop $ours
      when: own_id != ""
