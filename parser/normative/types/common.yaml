tosca_definitions_version: tosca_simple_yaml_1_3

data_types:
  tosca.datatypes.Root:
    description: The parent of every data type that is made of properties.
  tosca.datatypes.Credential:
    derived_from: tosca.datatypes.Root
    description: What it takes to log in, usually a user and a password or token.
    properties:
      protocol: &text { type: string, required: false }
      token_type: { type: string, default: password }
      token: { type: string }
      keys: { type: map, required: false, entry_schema: { type: string } }
      user: *text
  tosca.datatypes.network.NetworkInfo:
    derived_from: tosca.datatypes.Root
    description: A network that a machine has joined, with the machine's addresses on it.
    properties:
      network_name: *text
      network_id: *text
      addresses: &addresses { type: list, required: false, entry_schema: { type: string } }
  tosca.datatypes.network.PortInfo:
    derived_from: tosca.datatypes.Root
    description: One network interface of a machine, with its addresses.
    properties: { port_name: *text, port_id: *text, network_id: *text, mac_address: *text, addresses: *addresses }
  tosca.datatypes.network.PortDef:
    derived_from: integer
    description: A port number.
    constraints: &ports [ in_range: [ 1, 65535 ] ]
  tosca.datatypes.network.PortSpec:
    derived_from: tosca.datatypes.Root
    description: The ports that traffic may come from and go to, as in a firewall rule.
    properties:
      protocol: { type: string, default: tcp, constraints: [ valid_values: [ udp, tcp, igmp ] ] }
      source: &port { type: tosca.datatypes.network.PortDef, required: false }
      source_range: &range { type: range, required: false, constraints: *ports }
      target: *port
      target_range: *range

artifact_types:
  tosca.artifacts.Root:
    description: The parent of every kind of file that a service brings along.
  tosca.artifacts.File:
    derived_from: tosca.artifacts.Root
    description: A file that is used as it is.
  tosca.artifacts.Deployment:
    derived_from: tosca.artifacts.Root
    description: A file that is the thing to install, such as a package.
  tosca.artifacts.Deployment.Image:
    derived_from: tosca.artifacts.Deployment
    description: An image from which a container or a machine starts.
  tosca.artifacts.Deployment.Image.VM:
    derived_from: tosca.artifacts.Deployment.Image
    description: The disk image of a virtual machine.
  tosca.artifacts.Implementation:
    derived_from: tosca.artifacts.Root
    description: A file that is run to carry out an operation.
  tosca.artifacts.Implementation.Bash:
    derived_from: tosca.artifacts.Implementation
    description: A Bash script.
    mime_type: application/x-sh
    file_ext: [ sh ]
  tosca.artifacts.Implementation.Python:
    derived_from: tosca.artifacts.Implementation
    description: A Python script.
    mime_type: application/x-python
    file_ext: [ py ]

capability_types:
  tosca.capabilities.Root:
    description: The parent of everything that one node can offer to another.
  tosca.capabilities.Node:
    derived_from: tosca.capabilities.Root
    description: Being there at all, which every node offers so that others can wait for it.
  tosca.capabilities.Endpoint:
    derived_from: tosca.capabilities.Root
    description: An address and port to which others can connect.
    properties:
      protocol: { type: string, default: tcp }
      port: *port
      secure: &unset { type: boolean, required: false, default: false }
      url_path: *text
      port_name: *text
      network_name: { type: string, required: false, default: PRIVATE }
      initiator: { type: string, required: false, default: source, constraints: [ valid_values: [ source, target, peer ] ] }
      ports: { type: map, required: false, constraints: [ min_length: 1 ], entry_schema: { type: tosca.datatypes.network.PortSpec } }
    attributes:
      ip_address: { type: string }
  tosca.capabilities.Endpoint.Public:
    derived_from: tosca.capabilities.Endpoint
    description: An endpoint that can be reached from the internet.
    properties:
      network_name: { type: string, default: PUBLIC, constraints: [ equal: PUBLIC ] }
      floating: { type: boolean, default: false }
      dns_name: *text
  tosca.capabilities.Endpoint.Admin:
    derived_from: tosca.capabilities.Endpoint
    description: An endpoint for administrators, which is always encrypted.
    properties:
      secure: { type: boolean, default: true, constraints: [ equal: true ] }
  tosca.capabilities.Endpoint.Database:
    derived_from: tosca.capabilities.Endpoint
    description: The endpoint at which a database takes queries.
  tosca.capabilities.Attachment:
    derived_from: tosca.capabilities.Root
    description: Being attachable to a machine, as a disk is.
  tosca.capabilities.OperatingSystem:
    derived_from: tosca.capabilities.Root
    description: The operating system that a machine runs.
    properties:
      architecture: *text
      type: *text
      distribution: *text
      version: &version { type: version, required: false }
  tosca.capabilities.Scalable:
    derived_from: tosca.capabilities.Root
    description: How many copies of a node there may be, and how many to start with.
    properties:
      min_instances: { type: integer, default: 1 }
      max_instances: { type: integer, default: 1 }
      default_instances: &number { type: integer, required: false }
  tosca.capabilities.network.Bindable:
    derived_from: tosca.capabilities.Node
    description: Being able to take a network interface, as a machine is.
  tosca.capabilities.network.Linkable:
    derived_from: tosca.capabilities.Node
    description: Being a network into which an interface can be plugged.

interface_types:
  tosca.interfaces.Root:
    description: The parent of every named set of operations.
  tosca.interfaces.node.lifecycle.Standard:
    derived_from: tosca.interfaces.Root
    description: The steps that bring a node up and take it down.
    operations:
      create: { description: Installs or launches the node. }
      configure: { description: Writes its settings. }
      start: { description: Sets it running. }
      stop: { description: Halts it. }
      delete: { description: Removes what create made. }
  tosca.interfaces.relationship.Configure:
    derived_from: tosca.interfaces.Root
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
  tosca.relationships.Root:
    description: The parent of every kind of link between two nodes.
    attributes: &identity
      tosca_id: { type: string }
      tosca_name: { type: string }
      state: { type: string, default: initial }
    interfaces:
      Configure: { type: tosca.interfaces.relationship.Configure }
  tosca.relationships.DependsOn:
    derived_from: tosca.relationships.Root
    description: The source waits until the target has started.
    valid_target_types: [ tosca.capabilities.Node ]
  tosca.relationships.HostedOn:
    derived_from: tosca.relationships.Root
    description: The source runs on or inside the target.
    valid_target_types: [ tosca.capabilities.Container ]
  tosca.relationships.ConnectsTo:
    derived_from: tosca.relationships.Root
    description: The source talks to the target over a network.
    valid_target_types: [ tosca.capabilities.Endpoint ]
    properties:
      credential: &credential { type: tosca.datatypes.Credential, required: false }
  tosca.relationships.RoutesTo:
    derived_from: tosca.relationships.ConnectsTo
    description: The source passes traffic on to the target.
  tosca.relationships.AttachesTo:
    derived_from: tosca.relationships.Root
    description: The source mounts the target, a disk, at a location.
    valid_target_types: [ tosca.capabilities.Attachment ]
    properties:
      location: { type: string, constraints: [ min_length: 1 ] }
      device: *text
  tosca.relationships.network.LinksTo:
    derived_from: tosca.relationships.DependsOn
    description: The source, a network interface, is plugged into the target network.
    valid_target_types: [ tosca.capabilities.network.Linkable ]
  tosca.relationships.network.BindsTo:
    derived_from: tosca.relationships.DependsOn
    description: The source, a network interface, belongs to the target machine.
    valid_target_types: [ tosca.capabilities.network.Bindable ]

node_types:
  tosca.nodes.Root:
    description: The parent of every node type, and the one to derive from when no other fits.
    attributes: *identity
    capabilities:
      feature: { type: tosca.capabilities.Node }
    requirements:
      - dependency: { capability: tosca.capabilities.Node, node: tosca.nodes.Root, relationship: tosca.relationships.DependsOn, occurrences: [ 0, UNBOUNDED ] }
    interfaces:
      Standard: { type: tosca.interfaces.node.lifecycle.Standard }
  tosca.nodes.SoftwareComponent:
    derived_from: tosca.nodes.Root
    description: A piece of software that is installed on a machine.
    properties: { component_version: *version, admin_credential: *credential }
    requirements:
      - host: { capability: tosca.capabilities.Compute, node: tosca.nodes.Compute, relationship: tosca.relationships.HostedOn }
  tosca.nodes.WebServer:
    derived_from: tosca.nodes.SoftwareComponent
    description: Software that serves web applications.
    capabilities:
      data_endpoint: { type: tosca.capabilities.Endpoint }
      admin_endpoint: { type: tosca.capabilities.Endpoint.Admin }
      host: { type: tosca.capabilities.Compute, valid_source_types: [ tosca.nodes.WebApplication ] }
  tosca.nodes.WebApplication:
    derived_from: tosca.nodes.Root
    description: An application that runs in a web server.
    properties: { context_root: *text }
    capabilities:
      app_endpoint: { type: tosca.capabilities.Endpoint }
    requirements:
      - host: { capability: tosca.capabilities.Compute, node: tosca.nodes.WebServer, relationship: tosca.relationships.HostedOn }
  tosca.nodes.DBMS:
    derived_from: tosca.nodes.SoftwareComponent
    description: A database server, such as PostgreSQL.
    properties: { root_password: *text, port: *number }
    capabilities:
      host: { type: tosca.capabilities.Compute, valid_source_types: [ tosca.nodes.Database ] }
  tosca.nodes.Database:
    derived_from: tosca.nodes.Root
    description: One named database inside a database server.
    properties: { name: { type: string }, port: *number, user: *text, password: *text }
    capabilities:
      database_endpoint: { type: tosca.capabilities.Endpoint.Database }
    requirements:
      - host: { capability: tosca.capabilities.Compute, node: tosca.nodes.DBMS, relationship: tosca.relationships.HostedOn }
  tosca.nodes.LoadBalancer:
    derived_from: tosca.nodes.Root
    description: One public address whose traffic is spread over several applications.
    properties: { algorithm: *text }
    capabilities:
      client: { type: tosca.capabilities.Endpoint.Public, occurrences: [ 0, UNBOUNDED ] }
    requirements:
      - application: { capability: tosca.capabilities.Endpoint, relationship: tosca.relationships.RoutesTo, occurrences: [ 0, UNBOUNDED ] }
  tosca.nodes.network.Network:
    derived_from: tosca.nodes.Root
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
      dhcp_enabled: { type: boolean, required: false, default: true }
    capabilities:
      link: { type: tosca.capabilities.network.Linkable }
  tosca.nodes.network.Port:
    derived_from: tosca.nodes.Root
    description: A network interface, which joins one machine to one network.
    properties:
      ip_address: *text
      order: { type: integer, default: 0, constraints: [ greater_or_equal: 0 ] }
      is_default: *unset
      ip_range_start: *text
      ip_range_end: *text
    requirements:
      - link: { capability: tosca.capabilities.network.Linkable, relationship: tosca.relationships.network.LinksTo }
      - binding: { capability: tosca.capabilities.network.Bindable, relationship: tosca.relationships.network.BindsTo }

policy_types:
  tosca.policies.Root:
    description: The parent of every kind of rule that applies to nodes.
  tosca.policies.Placement:
    derived_from: tosca.policies.Root
    description: A rule about where nodes run.
  tosca.policies.Scaling:
    derived_from: tosca.policies.Root
    description: A rule about when nodes grow or shrink.
  tosca.policies.Update:
    derived_from: tosca.policies.Root
    description: A rule about how nodes are updated.
  tosca.policies.Performance:
    derived_from: tosca.policies.Root
    description: A rule about how fast nodes must be.
