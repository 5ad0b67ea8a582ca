- hosts: all
  gather_facts: false
  tasks:
    - name: Remove the part
      shell: echo "delete {{ node }}" >> "$WORK/journal"
