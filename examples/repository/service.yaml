tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]

topology_template:
  inputs:
    version: { type: string, default: "1.0" }
    vault_password: { type: string, required: false }   # for where no password file is at hand
  node_templates:
    db_hosts: { type: opera.nodes.Hosts, properties: { pattern: db } }
    app_hosts: { type: opera.nodes.Hosts, properties: { pattern: app } }
    db:
      type: opera.nodes.Role
      properties: { role: db, delete_from: remove }
      requirements: [ host: db_hosts ]
    motd:
      type: opera.nodes.Role
      properties: { role: motd }
      requirements: [ host: app_hosts ]
    app:
      type: opera.nodes.Role
      properties: { role: app, delete_from: remove, variables: { app_version: { get_input: version } } }
      requirements: [ host: app_hosts, dependency: motd, dependency: db ]
