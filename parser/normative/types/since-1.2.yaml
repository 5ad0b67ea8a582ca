tosca_definitions_version: tosca_simple_yaml_1_3

data_types:
  tosca.datatypes.json:
    derived_from: string
    description: A text that holds JSON.
  tosca.datatypes.xml:
    derived_from: string
    description: A text that holds XML.

capability_types:
  tosca.capabilities.Container:
    derived_from: tosca.capabilities.Root
    description: Being able to host other nodes.
  tosca.capabilities.Compute:
    derived_from: tosca.capabilities.Container
    description: Being able to host other nodes, with so many processors and so much memory and disk.
    properties:
      name: &text { type: string, required: false }
      num_cpus: { type: integer, required: false, constraints: [ greater_or_equal: 1 ] }
      cpu_frequency: { type: scalar-unit.frequency, required: false, constraints: [ greater_or_equal: 0.1 GHz ] }
      disk_size: &size { type: scalar-unit.size, required: false, constraints: [ greater_or_equal: 0 MB ] }
      mem_size: *size

node_types:
  tosca.nodes.Abstract.Compute:
    derived_from: tosca.nodes.Root
    description: Anything that can run software, with nothing said about its disks or networks.
    capabilities:
      host: { type: tosca.capabilities.Compute }
  tosca.nodes.Compute:
    derived_from: tosca.nodes.Abstract.Compute
    description: A machine, real or virtual; the operations of the nodes that it hosts run at its public_address.
    attributes:
      private_address: { type: string }
      public_address: { type: string }
      networks: { type: map, entry_schema: { type: tosca.datatypes.network.NetworkInfo } }
      ports: { type: map, entry_schema: { type: tosca.datatypes.network.PortInfo } }
    capabilities:
      host: { type: tosca.capabilities.Compute, valid_source_types: [ tosca.nodes.SoftwareComponent ] }
      os: { type: tosca.capabilities.OperatingSystem }
      endpoint: { type: tosca.capabilities.Endpoint.Admin }
      scalable: { type: tosca.capabilities.Scalable }
      binding: { type: tosca.capabilities.network.Bindable }
    requirements:
      - local_storage: { capability: tosca.capabilities.Attachment, node: tosca.nodes.Storage.BlockStorage, relationship: tosca.relationships.AttachesTo, occurrences: [ 0, UNBOUNDED ] }
  tosca.nodes.Abstract.Storage:
    derived_from: tosca.nodes.Root
    description: Any place to keep data, with a name and a size.
    properties:
      name: { type: string }
      size: { type: scalar-unit.size, default: 0 MB, constraints: [ greater_or_equal: 0 MB ] }
  tosca.nodes.Storage.ObjectStorage:
    derived_from: tosca.nodes.Abstract.Storage
    description: A bucket of files that is reached over a network.
    properties: { maxsize: *size }
    capabilities:
      storage_endpoint: { type: tosca.capabilities.Endpoint }
  tosca.nodes.Storage.BlockStorage:
    derived_from: tosca.nodes.Abstract.Storage
    description: A disk that can be attached to a machine.
    properties:
      name: *text
      size: { type: scalar-unit.size, default: 1 MB }
      volume_id: *text
      snapshot_id: *text
    capabilities:
      attachment: { type: tosca.capabilities.Attachment }
  tosca.nodes.Container.Runtime:
    derived_from: tosca.nodes.SoftwareComponent
    description: Software that runs containers, such as Docker.
    capabilities:
      host: { type: tosca.capabilities.Compute, valid_source_types: [ tosca.nodes.Container.Application ] }
      scalable: { type: tosca.capabilities.Scalable }
