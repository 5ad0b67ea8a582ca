# Fails while the file broken-NODE exists, and waits while hold-NODE does.
- hosts: all
  gather_facts: false
  tasks:
    - name: Make the part
      shell: |
        cd "$WORK"
        test ! -e broken-{{ node }} || { echo "out of parts" >&2; exit 1; }
        touch began-{{ node }}
        while test -e hold-{{ node }}; do sleep 0.05; done
        echo "create {{ node }} {{ flavour }}" >> journal
    - name: Report its id
      set_stats:
        data: { id: "{{ node }}-1" }
