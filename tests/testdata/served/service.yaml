tosca_definitions_version: tosca_simple_yaml_1_3

node_types:
  Step:
    derived_from: tosca.nodes.Root
    properties:
      label: { type: string }
      text: { type: string }
      password: { type: string }
    interfaces:
      Standard:
        inputs:
          dir: { type: string, value: { get_input: dir } }
          label: { type: string, value: { get_property: [SELF, label] } }
        operations:
          configure:
            implementation: configure.yaml
            inputs:
              text: { type: string, value: { get_property: [SELF, text] } }
              password: { type: string, value: { get_property: [SELF, password] } }

topology_template:
  inputs:
    dir: { type: string }
    greeting: { type: string, default: hello }
    password: { type: string, default: none-given }
  node_templates:
    first:
      type: Step
      properties: { label: first, text: { get_input: greeting }, password: { get_input: password } }
    second:
      type: Step
      properties: { label: second, text: version 1, password: unused-one }
      requirements:
        - dependency: first
  workflows:
    again:
      steps:
        only:
          target: second
          activities:
            - call_operation: Standard.configure
  outputs:
    greeting: { value: { get_input: greeting } }
    login: { value: { concat: ["ann:", { get_input: password }] } }
    numbers: { value: { whole: 9007199254740993, float: 1.0 } }
