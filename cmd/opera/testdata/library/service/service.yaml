tosca_definitions_version: tosca_simple_yaml_1_3
repositories:
  shared:
    url: git+SERVER/git/lib#main:types
    credential: { user: ann, token: s3cret }
imports:
  - { file: greeter.yaml, repository: shared }
  - SERVER/web/marker.yaml
  - stamped.yaml
topology_template:
  node_templates:
    greeter: { type: Greeter }
    marker: { type: Marker }
