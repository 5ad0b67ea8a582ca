tosca_definitions_version: tosca_simple_yaml_1_3
imports: [ base.yaml ]
node_types:
  Greeter:
    derived_from: Base
    interfaces: { Standard: { operations: { configure: /playbooks/greet.yaml } } }
