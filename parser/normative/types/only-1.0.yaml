tosca_definitions_version: tosca_simple_yaml_1_3

capability_types:
  tosca.capabilities.Container:
    derived_from: tosca.capabilities.Root
    description: Being able to host other nodes, with so many processors and so much memory and disk.
    properties:
      num_cpus: { type: integer, required: false, constraints: [ greater_or_equal: 1 ] }
      cpu_frequency: { type: scalar-unit.frequency, required: false, constraints: [ greater_or_equal: 0.1 GHz ] }
      disk_size: &size { type: scalar-unit.size, required: false, constraints: [ greater_or_equal: 0 MB ] }
      mem_size: *size

node_types:
  tosca.nodes.Container.Application:
    derived_from: tosca.nodes.Root
    description: An application that runs in a container.
    requirements:
      - host: { capability: tosca.capabilities.Container, node: tosca.nodes.Container.Runtime, relationship: tosca.relationships.HostedOn }
