tosca_definitions_version: tosca_simple_yaml_1_3

artifact_types:
  tosca.artifacts.template:
    derived_from: tosca.artifacts.Root
    description: A file with blanks that are filled in before it is used.

group_types:
  tosca.groups.Root:
    description: The parent of every kind of named set of nodes.
