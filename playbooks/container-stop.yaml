- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Stop the container
      ansible.builtin.shell: |
        set -e
        ours=$({{ container_engine | quote }} ps --quiet --filter label=opera.id={{ own_id }})
        [ -z "$ours" ] || {{ container_engine | quote }} stop $ours
      when: own_id != ""
