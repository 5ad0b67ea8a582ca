tosca_definitions_version: tosca_2_0
profile: org.example.stamp
imports: [ profile: org.oasis-open.tosca.simple:2.0 ]
node_types:
  Stamp:
    derived_from: Root
    interfaces: { Standard: { operations: { create: /stamp/stamp.yaml } } }
