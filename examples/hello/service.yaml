# The smallest useful service: it writes a file on this machine and reads it back.
#
#   opera deploy service.yaml --input name=Ada
#   opera outputs
#   opera undeploy
tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: hello
  template_version: "1.0"

imports: [ opera ]

topology_template:
  inputs:
    name: { type: string, default: world, description: Whom to greet. }
    path: { type: string, default: ~/opera-hello/greeting.txt, description: Where to write the greeting. }

  node_templates:
    greeting:
      type: opera.nodes.File
      properties:
        path: { get_input: path }
        content: { concat: [ "Hello, ", { get_input: name }, "!\n" ] }

    reader:
      type: opera.nodes.Command
      properties:
        command: cat "$FILE"
        environment:
          FILE: { get_attribute: [ greeting, full_path ] }
        watch: [ { get_attribute: [ greeting, checksum ] } ]
      requirements:
        - dependency: greeting

  outputs:
    file:
      description: Where the greeting is.
      value: { get_attribute: [ greeting, full_path ] }
    greeting:
      description: What it says.
      value: { get_attribute: [ reader, output ] }
