- hosts: db
  roles: [ db ]

- hosts: app
  roles: [ motd, app ]
