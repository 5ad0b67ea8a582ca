tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: balanced
  template_version: "1.0"

imports:
  - opera
  - types/balanced.yaml

topology_template:
  inputs:
    balancer_address: { type: string, default: 127.0.0.2, description: The host of HAProxy. }
    addresses:
      type: list
      entry_schema: { type: string }
      default: [ 127.0.0.3, 127.0.0.4, 127.0.0.5 ]
      description: The hosts of the application.
    app_port: { type: integer, default: 8081 }
    http_port: { type: integer, default: 8080 }
    patience: { type: integer, default: 30, description: How many seconds the application may take to answer. }
    greeting: { type: string, default: Hello }
    canary: { type: integer, default: 0, description: How many instances change before the rest wait for you. }

  node_templates:
    balancer_host:
      type: opera.nodes.Host
      properties:
        public_address: { get_input: balancer_address }

    machine:
      type: opera.nodes.Host
      properties:
        public_address: { get_attribute: [ SELF, instance_key ] }

    code:
      type: opera.nodes.File
      properties:
        path: { concat: [ ~/balanced-, { get_attribute: [ SELF, instance_key ] }, .py ] }
        source: files/server.py
      requirements:
        - host: machine

    app:
      type: balanced.Application
      properties:
        port: { get_input: app_port }
        command: { concat: [ "exec python3 ", { get_property: [ code, path ] } ] }
        environment:
          ADDRESS: { get_attribute: [ SELF, instance_key ] }
          PORT: { get_input: app_port }
          GREETING: { get_input: greeting }
        watch: [ { get_attribute: [ code, checksum ] } ]
        health: { concat: [ "http://", { get_attribute: [ SELF, instance_key ] }, ":", { get_input: app_port }, / ] }
      requirements:
        - host: machine
        - dependency: code

    balancer:
      type: balanced.Balancer
      properties:
        address: { get_input: balancer_address }
        port: { get_input: http_port }
        patience: { get_input: patience }
      requirements:
        - host: balancer_host
        - member: app

  policies:
    - machines:
        type: opera.policies.Keys
        targets: [ machine ]
        properties:
          keys: { get_input: addresses }
    - release:
        type: opera.policies.Rollout
        targets: [ app ]
        properties:
          canary: { get_input: canary }
          deadline: 15 s
          create_first: true
          on_failure: revert

  outputs:
    url:
      description: Where the service answers.
      value: { concat: [ "http://", { get_input: balancer_address }, ":", { get_input: http_port }, / ] }
