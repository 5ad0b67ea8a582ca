tosca_definitions_version: tosca_simple_yaml_1_3

data_types:
  tosca.datatypes.TimeInterval:
    derived_from: tosca.datatypes.Root
    description: The time between two moments.
    properties:
      start_time: { type: timestamp }
      end_time: { type: timestamp }

capability_types:
  tosca.capabilities.Network:
    derived_from: tosca.capabilities.Root
    description: Access to a named network.
    properties: &named
      name: { type: string, required: false }
  tosca.capabilities.Storage:
    derived_from: tosca.capabilities.Root
    description: A named place to keep data.
    properties: *named

node_types:
  tosca.nodes.Container.Application:
    derived_from: tosca.nodes.Root
    description: An application that runs in a container.
    requirements:
      - host: { capability: tosca.capabilities.Compute, node: tosca.nodes.Container.Runtime, relationship: tosca.relationships.HostedOn }
      # The standard leaves these two mandatory, though none of its node types offers Storage.
      - storage: { capability: tosca.capabilities.Storage, occurrences: [ 0, 1 ] }
      - network: { capability: tosca.capabilities.Endpoint, occurrences: [ 0, 1 ] }
