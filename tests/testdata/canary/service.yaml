tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
node_types:
  App:
    derived_from: tosca.nodes.Root
    attributes:
      pid: { type: integer }
    capabilities:
      scalable: tosca.capabilities.Scalable
    interfaces:
      Standard:
        inputs: &where
          dir: { type: string, value: { get_input: dir } }
          id: { type: string, value: { get_attribute: [ SELF, tosca_id ] } }
        operations:
          start:
            implementation: start.sh
            inputs:
              version: { type: string, value: { get_input: version } }
          stop: stop.sh
      Health:
        type: opera.interfaces.Health
        inputs: *where
        operations: { check: check.sh }
topology_template:
  inputs:
    dir: { type: string }
    version: { type: string, default: "1" }
  node_templates:
    app:
      type: App
      capabilities:
        scalable:
          properties: { min_instances: 1, max_instances: 5, default_instances: 3 }
  policies:
    - release:
        type: opera.policies.Rollout
        targets: [ app ]
        properties: { canary: 1 }
