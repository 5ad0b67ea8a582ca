tosca_definitions_version: tosca_simple_yaml_1_3

node_types:
  tosca.nodes.Compute:
    derived_from: tosca.nodes.Root
    description: A machine, real or virtual; the operations of the nodes that it hosts run at its public_address.
    attributes:
      private_address: { type: string }
      public_address: { type: string }
      networks: { type: map, entry_schema: { type: tosca.datatypes.network.NetworkInfo } }
      ports: { type: map, entry_schema: { type: tosca.datatypes.network.PortInfo } }
    capabilities:
      host: { type: tosca.capabilities.Container, valid_source_types: [ tosca.nodes.SoftwareComponent ] }
      os: { type: tosca.capabilities.OperatingSystem }
      endpoint: { type: tosca.capabilities.Endpoint.Admin }
      scalable: { type: tosca.capabilities.Scalable }
      binding: { type: tosca.capabilities.network.Bindable }
    requirements:
      - local_storage: { capability: tosca.capabilities.Attachment, node: tosca.nodes.BlockStorage, relationship: tosca.relationships.AttachesTo, occurrences: [ 0, UNBOUNDED ] }
  tosca.nodes.BlockStorage:
    derived_from: tosca.nodes.Root
    description: A disk that can be attached to a machine.
    properties:
      size: { type: scalar-unit.size, constraints: [ greater_or_equal: 1 MB ] }
      volume_id: &text { type: string, required: false }
      snapshot_id: *text
    capabilities:
      attachment: { type: tosca.capabilities.Attachment }
  tosca.nodes.ObjectStorage:
    derived_from: tosca.nodes.Root
    description: A bucket of files that is reached over a network.
    properties:
      name: { type: string }
      size: &size { type: scalar-unit.size, required: false, constraints: [ greater_or_equal: 0 MB ] }
      maxsize: *size
    capabilities:
      storage_endpoint: { type: tosca.capabilities.Endpoint }
  tosca.nodes.Container.Runtime:
    derived_from: tosca.nodes.SoftwareComponent
    description: Software that runs containers, such as Docker.
    capabilities:
      host: { type: tosca.capabilities.Container }
      scalable: { type: tosca.capabilities.Scalable }
