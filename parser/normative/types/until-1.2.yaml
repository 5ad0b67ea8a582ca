tosca_definitions_version: tosca_simple_yaml_1_2

group_types:
  tosca.groups.Root:
    description: The parent of every kind of named set of nodes.
    interfaces:
      Standard: { type: tosca.interfaces.node.lifecycle.Standard }
