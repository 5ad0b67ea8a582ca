tosca_definitions_version: tosca_simple_yaml_1_3

imports:
  - opera

node_types:
  balanced.Application:
    derived_from: opera.nodes.Process
    description: A process that serves HTTP on a port.
    properties:
      port: { type: integer }
    capabilities:
      endpoint: { type: tosca.capabilities.Endpoint }

  balanced.Balancer:
    derived_from: tosca.nodes.SoftwareComponent
    description: HAProxy, which takes new settings and members while it runs.
    metadata: { opera.reload: "true" }
    properties:
      address: { type: string }
      port: { type: integer }
      patience: { type: integer }
    requirements:
      - member:
          capability: tosca.capabilities.Endpoint
          node: balanced.Application
          relationship: balanced.Balances
          occurrences: [ 1, UNBOUNDED ]
    interfaces:
      Standard:
        operations:
          configure:
            implementation: { primary: ../balancer/configure.sh, dependencies: [ ../balancer/haproxy.sh ] }
            inputs:
              ADDRESS: { value: { get_property: [ SELF, address ] } }
              PORT: { value: { get_property: [ SELF, port ] } }
              PATIENCE: { value: { get_property: [ SELF, patience ] } }
          start:
            implementation: { primary: ../balancer/start.sh, dependencies: [ ../balancer/haproxy.sh ] }
          stop:
            implementation: { primary: ../balancer/stop.sh, dependencies: [ ../balancer/haproxy.sh ] }
          delete:
            implementation: { primary: ../balancer/delete.sh, dependencies: [ ../balancer/haproxy.sh ] }

relationship_types:
  balanced.Balances:
    derived_from: tosca.relationships.ConnectsTo
    description: A place in the balancer. opera gives it up before the member stops, and takes it once that is healthy.
    interfaces:
      Configure:
        inputs:
          MEMBER: { value: { concat: [ { get_attribute: [ TARGET, instance_key ] }, ":", { get_property: [ TARGET, port ] } ] } }
        operations:
          add_target:
            implementation: { primary: ../balancer/add.sh, dependencies: [ ../balancer/haproxy.sh ], operation_host: SOURCE }
          remove_target:
            implementation: { primary: ../balancer/remove.sh, dependencies: [ ../balancer/haproxy.sh ], operation_host: SOURCE }
