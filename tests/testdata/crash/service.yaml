tosca_definitions_version: tosca_simple_yaml_1_3

description: >
  Every operation writes a line to ~/journal. create and delete make and remove a
  file that stands for a machine.

node_types:
  Machine:
    derived_from: tosca.nodes.Root
    properties:
      size: { type: integer, default: 1 }
      greeting: { type: string, default: hello }
    attributes:
      id: { type: string }
    interfaces:
      Standard:
        inputs:
          node: { value: { get_attribute: [ SELF, tosca_name ] } }
        operations:
          create:
            implementation: create.yaml
            inputs:
              size: { value: { get_property: [ SELF, size ] } }
          configure:
            implementation: note.sh
            inputs:
              note: { value: { concat: [ configure-, { get_property: [ SELF, greeting ] } ] } }
          stop:
            implementation: note.sh
            inputs:
              note: { value: stop }
          delete: delete.yaml

topology_template:
  inputs:
    size: { type: integer, default: 1 }
    greeting: { type: string, default: hello }
  node_templates:
    db:
      type: Machine
      properties: { greeting: { get_input: greeting } }
    cache:
      type: Machine
    app:
      type: Machine
      properties: { size: { get_input: size } }
      requirements: [ dependency: db, dependency: cache ]
  outputs:
    ids:
      value: { concat: [ { get_attribute: [ db, id ] }, " ", { get_attribute: [ cache, id ] }, " ", { get_attribute: [ app, id ] } ] }
