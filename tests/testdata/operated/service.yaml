tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
interface_types:
  Care:
    operations: { backup: {} }
node_types:
  Store:
    derived_from: tosca.nodes.Root
    properties:
      size: { type: string, default: small }
    attributes:
      serial: { type: integer }
    capabilities:
      scalable: tosca.capabilities.Scalable
    interfaces:
      Standard:
        inputs: &where
          dir: { type: string, value: { get_input: dir } }
          id: { type: string, value: { get_attribute: [ SELF, tosca_id ] } }
        operations:
          create:
            implementation: create.sh
            inputs:
              size: { type: string, value: { get_property: [ SELF, size ] } }
          delete: delete.sh
      Health:
        type: opera.interfaces.Health
        inputs: *where
        operations: { check: check.sh }
      Care:
        type: Care
        inputs: *where
        operations:
          backup:
            implementation: backup.sh
            inputs:
              label: { type: string, default: plain }
topology_template:
  inputs:
    dir: { type: string }
    size: { type: string, default: small }
    limit: { type: integer, required: false }
    ports: { type: list, entry_schema: integer, default: [ 80 ] }
    debug: { type: boolean, required: false }
    login: { type: map, entry_schema: string, required: false }
    account: { type: tosca.datatypes.Credential, default: { user: carol, token: first-token } }
  node_templates:
    db:
      type: Store
      properties: { size: { get_input: size } }
    cache:
      type: Store
      requirements: [ dependency: db ]
      capabilities:
        scalable:
          properties: { min_instances: 1, max_instances: 4, default_instances: 1 }
  policies:
    - care:
        type: tosca.policies.Root
        targets: [ db ]
        triggers:
          alarm: { event: alarm, action: [ call_operation: Care.backup ] }
  workflows:
    backup:
      inputs:
        label: { type: string }
      steps:
        save:
          target: db
          activities:
            - call_operation: { operation: Care.backup, inputs: { label: { get_input: label } } }
  outputs:
    limit: { value: { get_input: limit } }
    ports: { value: { get_input: ports } }
    debug: { value: { get_input: debug } }
    account: { value: { get_input: account } }
    login: { value: { get_input: login } }
