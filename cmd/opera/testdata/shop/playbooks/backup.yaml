- hosts: all
  gather_facts: false
  tasks:
    - name: Save the data
      shell: echo "backup {{ notification | default('unasked') | trim }}" >> "$WORK/journal"
