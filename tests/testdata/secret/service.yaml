tosca_definitions_version: tosca_simple_yaml_1_3

description: Operations that are as careless with a secret as they can be.

node_types:
  Leaky:
    derived_from: tosca.nodes.Root
    properties:
      login: { type: tosca.datatypes.Credential }
      url: { type: string }
    attributes:
      api_key: { type: string }
      copy: { type: string }
    interfaces:
      Standard:
        inputs:
          login: { value: { get_property: [ SELF, login ] } }
          url: { value: { get_property: [ SELF, url ] } }
        operations:
          create: create.yaml
          configure: configure.sh

topology_template:
  inputs:
    key_phrase: { type: string, metadata: { sensitive: true } }
  node_templates:
    leaky:
      type: Leaky
      properties:
        login: { user: someone, token: { get_input: key_phrase } }
        url: { concat: [ "db://someone:", { get_input: key_phrase }, "@host" ] }
  outputs:
    url: { value: { get_property: [ leaky, url ] } }
