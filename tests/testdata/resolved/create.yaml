- hosts: all
  gather_facts: false
  tasks:
    - debug: { msg: "creating with {{ password }}" }
    - set_stats: { data: { id: db-1, dsn: "dsn/{{ password }}", header: "Basic {{ password | b64encode }}" } }
