tosca_definitions_version: tosca_simple_yaml_1_3
description: Names hold what format 1 built its IDs from, and two relationships have the same ends.
relationship_types:
  Uses:
    derived_from: tosca.relationships.DependsOn
    attributes:
      grant: { type: string }
    interfaces:
      Configure:
        operations:
          pre_configure_target:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link pre_configure_target:", " ", { get_attribute: [ TARGET, id ] } ] } } }
            outputs: { id: [ SELF, grant ] }
          pre_configure_source:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link pre_configure_source:", " ", { get_attribute: [ SELF, grant ] } ] } } }
          post_configure_source:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link post_configure_source:", " ", { get_attribute: [ SELF, grant ] } ] } } }
          post_configure_target:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link post_configure_target:", " ", { get_attribute: [ TARGET, id ] } ] } } }
          add_target:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link add_target:", " ", { get_attribute: [ TARGET, id ] } ] } } }
          add_source:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link add_source:", " ", { get_attribute: [ SELF, grant ] } ] } } }
          target_changed:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link target_changed:", " ", { get_attribute: [ TARGET, id ] } ] } } }
          remove_target:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link remove_target:", " ", { get_attribute: [ TARGET, id ] } ] } } }
          remove_source:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "link remove_source:", " ", { get_attribute: [ SELF, grant ] } ] } } }
node_types:
  Database:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      size: { type: string }
    attributes:
      id: { type: string }
    interfaces:
      Standard:
        operations:
          create:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "db create:", " ", { get_input: zone } ] } } }
            outputs: { id: [ SELF, id ] }
          configure:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "db configure:", " ", { get_property: [ SELF, size ] } ] } } }
          start:
            implementation: step.sh
            inputs: { step: { value: "db start:" } }
          stop:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "db stop:", " ", { get_property: [ SELF, size ] } ] } } }
          delete:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "db delete:", " ", { get_input: zone }, " ", { get_attribute: [ SELF, id ] } ] } } }
  App:
    derived_from: tosca.nodes.SoftwareComponent
    requirements:
      - uses--db#: { capability: tosca.capabilities.Node, relationship: Uses, occurrences: [ 2, 2 ] }
    attributes:
      id: { type: string }
    interfaces:
      Standard:
        operations:
          create:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "app create:", " ", { get_attribute: [ db--main_1, id ] } ] } } }
            outputs: { id: [ SELF, id ] }
          configure:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "app configure:", " ", { get_input: greeting } ] } } }
          start:
            implementation: step.sh
            inputs: { step: { value: "app start:" } }
          stop:
            implementation: step.sh
            inputs: { step: { value: "app stop:" } }
          delete:
            implementation: step.sh
            inputs: { step: { value: { concat: [ "app delete:", " ", { get_attribute: [ SELF, id ] }, " ", { get_attribute: [ db--main_1, id ] } ] } } }
topology_template:
  inputs:
    zone: { type: string }
    size: { type: string, default: small }
    greeting: { type: string, default: hello }
  node_templates:
    machine:
      type: tosca.nodes.Compute
      attributes: { public_address: localhost }
    db--main_1:
      type: Database
      properties: { size: { get_input: size } }
      requirements: [ host: machine ]
    app:
      type: App
      requirements: [ host: machine, uses--db#: db--main_1, uses--db#: db--main_1 ]
  outputs:
    id: { value: { get_attribute: [ db--main_1, id ] } }
    grant: { value: { get_attribute: [ app, uses--db#, grant ] } }
