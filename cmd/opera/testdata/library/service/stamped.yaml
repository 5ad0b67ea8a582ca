tosca_definitions_version: tosca_2_0
imports: [ profile: org.example.stamp ]
service_template:
  node_templates:
    stamp: { type: Stamp }
