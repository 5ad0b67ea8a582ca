tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: shop
  template_version: "1.0"

interface_types:
  shop.Care:
    derived_from: tosca.interfaces.Root
    operations:
      backup: {}

node_types:
  shop.Part:
    derived_from: tosca.nodes.Root
    description: One part of the shop.
    properties:
      flavour: { type: string, default: plain }
    attributes:
      id: { type: string }
    interfaces:
      Standard:
        inputs:
          node: { type: string, value: { get_attribute: [SELF, tosca_name] } }
        operations:
          create:
            implementation: playbooks/create.yaml
            inputs:
              flavour: { type: string, value: { get_property: [SELF, flavour] } }
          delete: playbooks/delete.yaml

  shop.App:
    derived_from: shop.Part
    properties:
      greeting: { type: string }
      password: { type: string }
    interfaces:
      Standard:
        operations:
          configure:
            implementation: playbooks/configure.yaml
            inputs:
              greeting: { type: string, value: { get_property: [SELF, greeting] } }
              password: { type: string, value: { get_property: [SELF, password] } }
      Care:
        type: shop.Care
        operations:
          backup: playbooks/backup.yaml

topology_template:
  inputs:
    greeting: { type: string, default: Hello }
    flavour: { type: string, default: plain }
    password: { type: string, default: not-set-yet }

  node_templates:
    db:
      type: shop.Part
    app:
      type: shop.App
      properties:
        greeting: { get_input: greeting }
        flavour: { get_input: flavour }
        password: { get_input: password }
      requirements:
        - dependency: db

  policies:
    - nightly:
        type: tosca.policies.Root
        targets: [app]
        triggers:
          save:
            event: midnight
            action:
              - call_operation: Care.backup

  workflows:
    backup:
      steps:
        save:
          target: app
          activities:
            - call_operation: Care.backup

  outputs:
    greeting:
      description: What the shop says
      value: { get_property: [app, greeting] }
    db_id:
      value: { get_attribute: [db, id] }
