tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: three-tier
  template_version: "1.0"

imports:
  - types/shop.yaml

topology_template:
  inputs:
    db_address: { type: string, default: 127.0.0.2, description: The host of the database. }
    web_address: { type: string, default: 127.0.0.3, description: The host of the application and the proxy. }
    ssh_user: { type: string, default: "", description: Empty leaves it to OPERA_SSH_USER. }
    ssh_key_file: { type: string, default: "", description: Empty leaves it to OPERA_SSH_IDENTITY_FILE. }
    ssh_port: { type: integer, default: 0, description: Zero leaves it to your SSH configuration. }
    folder: { type: string, default: ~/three-tier, description: Where everything is kept on the hosts. }
    db_port: { type: integer, default: 6380 }
    app_port: { type: integer, default: 8081 }
    http_port: { type: integer, default: 8080 }
    db_password: { type: string, default: for-loopback-only, description: Choose your own for a real host. }
    greeting: { type: string, default: Hello }

  node_templates:
    db_host:
      type: shop.Host
      properties: &ssh
        ssh_user: { get_input: ssh_user }
        ssh_key_file: { get_input: ssh_key_file }
        ssh_port: { get_input: ssh_port }
      attributes:
        public_address: { get_input: db_address }

    web_host:
      type: shop.Host
      properties: *ssh
      attributes:
        public_address: { get_input: web_address }

    database:
      type: shop.Database
      properties:
        folder: { concat: [ { get_input: folder }, /database ] }
        address: { get_input: db_address }
        port: { get_input: db_port }
        password: { get_input: db_password }
      requirements:
        - host: db_host

    application:
      type: shop.Application
      properties:
        folder: { concat: [ { get_input: folder }, /application ] }
        address: 127.0.0.1
        port: { get_input: app_port }
        greeting: { get_input: greeting }
      requirements:
        - host: web_host
        - database: database

    proxy:
      type: shop.Proxy
      properties:
        folder: { concat: [ { get_input: folder }, /proxy ] }
        address: { get_input: web_address }
        port: { get_input: http_port }
      requirements:
        - host: web_host
        - application: application

  outputs:
    url:
      description: Where the shop answers.
      value: { get_attribute: [ proxy, url ] }
