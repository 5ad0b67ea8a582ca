tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ opera ]
topology_template:
  node_templates:
    note: { type: opera.nodes.Command, properties: { command: echo did >>~/log, undo: echo undid >>~/log } }
    folder: { type: opera.nodes.Directory, properties: { path: ~/folder } }
