tosca_definitions_version: tosca_simple_yaml_1_3

node_types:
  shop.Host:
    derived_from: tosca.nodes.Compute
    description: A machine that exists already.
    properties:
      ssh_user: { type: string }
      ssh_key_file: { type: string }
      ssh_port: { type: integer }

  shop.Server:
    derived_from: tosca.nodes.SoftwareComponent
    description: A process that listens on a port and keeps its files in a folder.
    properties:
      folder: { type: string }
      address: { type: string }
      port: { type: integer }
      program: { type: string }
    capabilities:
      endpoint: { type: tosca.capabilities.Endpoint }
    interfaces:
      Standard:
        inputs:
          server_folder: { type: string, value: { get_property: [ SELF, folder ] } }
          program: { type: string, value: { get_property: [ SELF, program ] } }
        operations:
          create: ../playbooks/create.yaml
          stop: ../playbooks/stop.yaml
          delete: ../playbooks/delete.yaml

  shop.Database:
    derived_from: shop.Server
    description: Redis.
    properties:
      program: { type: string, default: /usr/bin/redis-server }
      password: { type: string }
    interfaces:
      Standard:
        operations:
          configure:
            implementation:
              primary: ../playbooks/database/configure.yaml
              dependencies: [ ../playbooks/database/redis.conf.j2 ]
            inputs:
              listen_address: &address { type: string, value: { get_property: [ SELF, address ] } }
              listen_port: &port { type: integer, value: { get_property: [ SELF, port ] } }
              db_password: { type: string, value: { get_property: [ SELF, password ] } }
          start:
            implementation:
              primary: ../playbooks/database/start.yaml
              dependencies: [ ../playbooks/launch.yaml ]
            inputs: &listen
              listen_address: *address
              listen_port: *port

  shop.Application:
    derived_from: shop.Server
    description: A web application that greets its visitors and counts them.
    properties:
      program: { type: string, default: /usr/bin/python3 }
      greeting: { type: string }
    requirements:
      - database: { capability: tosca.capabilities.Endpoint, node: shop.Database, relationship: tosca.relationships.ConnectsTo }
    interfaces:
      Standard:
        operations:
          configure:
            implementation:
              primary: ../playbooks/application/configure.yaml
              dependencies: [ ../playbooks/application/app.py ]
            inputs:
              listen_address: *address
              listen_port: *port
              greeting: { type: string, value: { get_property: [ SELF, greeting ] } }
              db_address: { type: string, value: { get_attribute: [ SELF, database, address ] } }
              db_port: { type: integer, value: { get_attribute: [ SELF, database, port ] } }
              db_password: { type: string, value: { get_attribute: [ SELF, database, password ] } }
          start:
            implementation:
              primary: ../playbooks/application/start.yaml
              dependencies: [ ../playbooks/launch.yaml ]
            inputs: *listen

  shop.Proxy:
    derived_from: shop.Server
    description: nginx, in front of the application.
    properties:
      program: { type: string, default: /usr/sbin/nginx }
    attributes:
      url: { type: string }
    requirements:
      - application: { capability: tosca.capabilities.Endpoint, node: shop.Application, relationship: tosca.relationships.ConnectsTo }
    interfaces:
      Standard:
        operations:
          configure:
            implementation:
              primary: ../playbooks/proxy/configure.yaml
              dependencies: [ ../playbooks/proxy/nginx.conf.j2 ]
            inputs:
              listen_address: *address
              listen_port: *port
              app_address: { type: string, value: { get_attribute: [ SELF, application, address ] } }
              app_port: { type: integer, value: { get_attribute: [ SELF, application, port ] } }
          start:
            implementation:
              primary: ../playbooks/proxy/start.yaml
              dependencies: [ ../playbooks/launch.yaml ]
            inputs: *listen
