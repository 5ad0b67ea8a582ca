tosca_definitions_version: tosca_2_0

profile: org.oasis-open.tosca.simple:2.0

data_types:
  Credential:
    description: What it takes to log in, usually a user and a password or token.
    properties:
      protocol: &text { type: string, required: false }
      token_type: { type: string, default: password }
      token: { type: string }
      keys: { type: map, required: false, entry_schema: { type: string } }
      user: *text
  NetworkInfo:
    description: A network that a machine has joined, with the machine's addresses on it.
    properties:
      network_name: *text
      network_id: *text
      addresses: &addresses { type: list, required: false, entry_schema: { type: string } }
  PortInfo:
    description: One network interface of a machine, with its addresses.
    properties: { port_name: *text, port_id: *text, network_id: *text, mac_address: *text, addresses: *addresses }
  PortDef:
    derived_from: integer
    description: A port number.
    constraints: &ports [ in_range: [ 1, 65535 ] ]
  PortSpec:
    description: The ports that traffic may come from and go to, as in a firewall rule.
    properties:
      protocol: { type: string, default: tcp, constraints: [ valid_values: [ udp, tcp, igmp ] ] }
      source: &port { type: PortDef, required: false }
      source_range: &range { type: range, required: false, constraints: *ports }
      target: *port
      target_range: *range
  json:
    derived_from: string
    description: A text that holds JSON.
  xml:
    derived_from: string
    description: A text that holds XML.
  TimeInterval:
    description: The time between two moments.
    properties:
      start_time: { type: timestamp }
      end_time: { type: timestamp }

artifact_types:
  Root:
    description: The parent of every kind of file that a service brings along.
  File:
    derived_from: Root
    description: A file that is used as it is.
  Deployment:
    derived_from: Root
    description: A file that is the thing to install, such as a package.
  Deployment.Image:
    derived_from: Deployment
    description: An image from which a container or a machine starts.
  Deployment.Image.VM:
    derived_from: Deployment.Image
    description: The disk image of a virtual machine.
  Implementation:
    derived_from: Root
    description: A file that is run to carry out an operation.
  Implementation.Bash:
    derived_from: Implementation
    description: A Bash script.
    mime_type: application/x-sh
    file_ext: [ sh ]
  Implementation.Python:
    derived_from: Implementation
    description: A Python script.
    mime_type: application/x-python
    file_ext: [ py ]

capability_types:
  Node:
    description: Being there at all, which every node offers so that others can wait for it.
  Endpoint:
    description: An address and port to which others can connect.
    properties:
      protocol: { type: string, default: tcp }
      port: *port
      secure: &unset { type: boolean, required: false, default: false }
      url_path: *text
      port_name: *text
      network_name: { type: string, required: false, default: PRIVATE }
      initiator: { type: string, required: false, default: source, constraints: [ valid_values: [ source, target, peer ] ] }
      ports: { type: map, required: false, constraints: [ min_length: 1 ], entry_schema: { type: PortSpec } }
    attributes:
      ip_address: { type: string }
  Endpoint.Public:
    derived_from: Endpoint
    description: An endpoint that can be reached from the internet.
    properties:
      network_name: { type: string, default: PUBLIC, constraints: [ equal: PUBLIC ] }
      floating: { type: boolean, default: false }
      dns_name: *text
  Endpoint.Admin:
    derived_from: Endpoint
    description: An endpoint for administrators, which is always encrypted.
    properties:
      secure: { type: boolean, default: true, constraints: [ equal: true ] }
  Endpoint.Database:
    derived_from: Endpoint
    description: The endpoint at which a database takes queries.
  Attachment:
    description: Being attachable to a machine, as a disk is.
  OperatingSystem:
    description: The operating system that a machine runs.
    properties:
      architecture: *text
      type: *text
      distribution: *text
      version: &version { type: version, required: false }
  Scalable:
    description: How many copies of a node there may be, and how many to start with.
    properties:
      min_instances: { type: integer, default: 1 }
      max_instances: { type: integer, default: 1 }
      default_instances: &number { type: integer, required: false }
  Bindable:
    derived_from: Node
    description: Being able to take a network interface, as a machine is.
  Linkable:
    derived_from: Node
    description: Being a network into which an interface can be plugged.
  Container:
    description: Being able to host other nodes.
  Compute:
    derived_from: Container
    description: Being able to host other nodes, with so many processors and so much memory and disk.
    properties:
      num_cpus: { type: integer, required: false, constraints: [ greater_or_equal: 1 ] }
      cpu_frequency: { type: scalar-unit.frequency, required: false, constraints: [ greater_or_equal: 0.1 GHz ] }
      disk_size: &size { type: scalar-unit.size, required: false, constraints: [ greater_or_equal: 0 MB ] }
      mem_size: *size
  Network:
    description: Access to a network.

interface_types:
  Lifecycle.Standard:
    description: The steps that bring a node up and take it down.
    operations:
      create: { description: Installs or launches the node. }
      configure: { description: Writes its settings. }
      start: { description: Sets it running. }
      modify: { description: Changes it while it runs. }
      stop: { description: Halts it. }
      delete: { description: Removes what create made. }
  Relationship.Configure:
    description: The steps that wire a node (the source) to one that it needs (the target).
    operations:
      pre_configure_source: { description: Runs before the source is configured. }
      pre_configure_target: { description: Runs before the target is configured. }
      post_configure_source: { description: Runs after the source is configured. }
      post_configure_target: { description: Runs after the target is configured. }
      add_target: { description: Tells the source that its target is ready. }
      add_source: { description: Tells the target that it has a new source. }
      target_changed: { description: Tells the source that its target has changed. }
      remove_target: { description: Makes the source let go of its target. }
      remove_source: { description: Makes the target let go of its source. }

relationship_types:
  Root:
    description: The parent of every kind of link between two nodes.
    interfaces:
      Configure: { type: Relationship.Configure }
  DependsOn:
    derived_from: Root
    description: The source waits until the target has started.
    valid_capability_types: [ Node ]
  HostedOn:
    derived_from: Root
    description: The source runs on or inside the target.
    valid_capability_types: [ Container ]
  ConnectsTo:
    derived_from: Root
    description: The source talks to the target over a network.
    valid_capability_types: [ Endpoint ]
    properties:
      credential: &credential { type: Credential, required: false }
  RoutesTo:
    derived_from: ConnectsTo
    description: The source passes traffic on to the target.
  AttachesTo:
    derived_from: Root
    description: The source mounts the target, a disk, at a location.
    valid_capability_types: [ Attachment ]
    properties:
      location: { type: string, constraints: [ min_length: 1 ] }
      device: *text
  LinksTo:
    derived_from: DependsOn
    description: The source, a network interface, is plugged into the target network.
    valid_capability_types: [ Linkable ]
  BindsTo:
    derived_from: DependsOn
    description: The source, a network interface, belongs to the target machine.
    valid_capability_types: [ Bindable ]

node_types:
  Root:
    description: The parent of every node type, and the one to derive from when no other fits.
    attributes:
      state: { type: string }
    capabilities:
      feature: { type: Node }
    requirements:
      - dependency: { capability: Node, node: Root, relationship: DependsOn }
    interfaces:
      Standard: { type: Lifecycle.Standard }
  SoftwareComponent:
    derived_from: Root
    description: A piece of software that is installed on a machine.
    properties: { component_version: *version, admin_credential: *credential }
    requirements:
      - host: { capability: Compute, node: Compute, relationship: HostedOn, count_range: [ 0, 1 ] }
  WebServer:
    derived_from: SoftwareComponent
    description: Software that serves web applications.
    capabilities:
      data_endpoint: { type: Endpoint }
      admin_endpoint: { type: Endpoint.Admin }
      host: { type: Compute, valid_source_node_types: [ WebApplication ] }
  WebApplication:
    derived_from: Root
    description: An application that runs in a web server.
    properties: { context_root: *text }
    capabilities:
      app_endpoint: { type: Endpoint }
    requirements:
      - host: { capability: Compute, node: WebServer, relationship: HostedOn }
  DBMS:
    derived_from: SoftwareComponent
    description: A database server, such as PostgreSQL.
    properties: { root_password: *text, port: *number }
    capabilities:
      host: { type: Compute, valid_source_node_types: [ Database ] }
  Database:
    derived_from: Root
    description: One named database inside a database server.
    properties: { name: { type: string }, port: *number, user: *text, password: *text }
    capabilities:
      database_endpoint: { type: Endpoint.Database }
    requirements:
      - host: { capability: Compute, node: DBMS, relationship: HostedOn }
  LoadBalancer:
    derived_from: Root
    description: One public address whose traffic is spread over several applications.
    properties: { algorithm: *text }
    capabilities:
      client: { type: Endpoint.Public }
    requirements:
      - application: { capability: Endpoint, relationship: RoutesTo }
  Network:
    derived_from: Root
    description: A network with a range of addresses.
    properties:
      ip_version: { type: integer, required: false, default: 4, constraints: [ valid_values: [ 4, 6 ] ] }
      cidr: *text
      start_ip: *text
      end_ip: *text
      gateway_ip: *text
      network_name: *text
      network_id: *text
      segmentation_id: *text
      network_type: *text
      physical_network: *text
      dhcp_enabled: *unset
    capabilities:
      link: { type: Linkable }
  Port:
    derived_from: Root
    description: A network interface, which joins one machine to one network.
    properties:
      ip_address: *text
      order: { type: integer, default: 0, constraints: [ greater_or_equal: 0 ] }
      is_default: *unset
      ip_range_start: *text
      ip_range_end: *text
    requirements:
      - link: { capability: Linkable, relationship: LinksTo }
      - binding: { capability: Bindable, relationship: BindsTo }
  Abstract.Compute:
    derived_from: Root
    description: Anything that can run software, with nothing said about its disks or networks.
    capabilities:
      host: { type: Compute }
  Compute:
    derived_from: Abstract.Compute
    description: A machine, real or virtual; the operations of the nodes that it hosts run at its public_address.
    attributes:
      private_address: { type: string }
      public_address: { type: string }
      networks: { type: map, entry_schema: { type: NetworkInfo } }
      ports: { type: map, entry_schema: { type: PortInfo } }
    capabilities:
      host: { type: Compute, valid_source_node_types: [ SoftwareComponent ] }
      os: { type: OperatingSystem }
      endpoint: { type: Endpoint.Admin }
      scalable: { type: Scalable }
      binding: { type: Bindable }
    requirements:
      - local_storage: { capability: Attachment, node: Storage.BlockStorage, relationship: AttachesTo }
  Abstract.Storage:
    derived_from: Root
    description: Any place to keep data, with a size.
    properties:
      size: { type: scalar-unit.size, constraints: [ greater_or_equal: 0 MB ] }
  Storage.ObjectStorage:
    derived_from: Abstract.Storage
    description: A bucket of files that is reached over a network.
    properties: { name: { type: string }, maxsize: *size }
    capabilities:
      storage_endpoint: { type: Endpoint }
  Storage.BlockStorage:
    derived_from: Abstract.Storage
    description: A disk that can be attached to a machine.
    properties:
      size: { type: scalar-unit.size, constraints: [ greater_or_equal: 1 MB ] }
      volume_id: *text
      snapshot_id: *text
    capabilities:
      attachment: { type: Attachment }
  Container.Runtime:
    derived_from: SoftwareComponent
    description: Software that runs containers, such as Docker.
    capabilities:
      host: { type: Compute }
      scalable: { type: Scalable }
  Container.Application:
    derived_from: Root
    description: An application that runs in a container.
    requirements:
      - host: { capability: Compute, node: Container.Runtime, relationship: HostedOn }

policy_types:
  Placement:
    description: A rule about where nodes run.
  Scaling:
    description: A rule about when nodes grow or shrink.
  Update:
    description: A rule about how nodes are updated.
  Performance:
    description: A rule about how fast nodes must be.

group_types:
  Root:
    description: The parent of every kind of named set of nodes.
    members: [ Root ]
