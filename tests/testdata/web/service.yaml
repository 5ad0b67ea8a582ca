tosca_definitions_version: tosca_simple_yaml_1_3

node_types:
  Step:
    derived_from: tosca.nodes.Root
    properties:
      label: { type: string }
      text: { type: string, default: plain }
    attributes:
      echoed: { type: string }
    interfaces:
      Standard:
        operations:
          configure:
            implementation: step.sh
            inputs:
              dir: { type: string, value: { get_input: dir } }
              password: { type: string, value: { get_input: password } }
              label: { type: string, value: { get_property: [SELF, label] } }
              text: { type: string, value: { get_property: [SELF, text] } }
            outputs:
              ECHOED: [SELF, echoed]

topology_template:
  inputs:
    dir: { type: string, description: <i>Where</i> the test steers from. }
    greeting: { type: string, default: <script>alert(1)</script> }
    password: { type: string, default: none-given }
    copies: { type: integer, default: 1 }
  node_templates:
    store:
      type: Step
      properties: { label: store }
    <img src=x onerror=alert(1)>:
      type: Step
      properties: { label: app, text: { get_input: greeting } }
      requirements:
        - dependency: store
  outputs:
    greeting: { value: { get_input: greeting }, description: <b>Bold</b> words. }
    link: { value: "javascript:alert(1)" }
    login: { value: { concat: ["ann:", { get_input: password }] } }
    large: { value: 9007199254740993 }
