- hosts: all
  gather_facts: false
  become: "{{ as_root }}"
  tasks:
    - name: Remove the container
      ansible.builtin.shell: |
        set -e
        ours=$({{ container_engine | quote }} ps --quiet --filter label=opera.id={{ own_id }} --all)
        [ -z "$ours" ] || {{ container_engine | quote }} rm --force $ours
      when: own_id != ""
