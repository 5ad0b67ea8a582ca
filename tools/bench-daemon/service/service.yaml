tosca_definitions_version: tosca_simple_yaml_1_3

topology_template:
  inputs:
    round: { type: integer, default: 0 }
  node_templates:
    app:
      type: tosca.nodes.Root
      interfaces:
        Standard:
          operations:
            configure:
              implementation: configure.yaml
              inputs:
                round: { get_input: round }
  outputs:
    round: { value: { get_input: round } }
