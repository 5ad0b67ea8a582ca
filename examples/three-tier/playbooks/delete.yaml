- hosts: all
  gather_facts: false
  tasks:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ server_folder }}"
        state: absent

    - name: Remove its parent, once that is empty
      ansible.builtin.command: rmdir --ignore-fail-on-non-empty {{ server_folder | dirname | quote }}
      args:
        removes: "{{ server_folder | dirname }}"
