tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Database:
    derived_from: tosca.nodes.Root
    metadata: { opera.repeatable: true }
    properties:
      password: { type: string }
      url: { type: string }
    attributes:
      id: { type: string }
      dsn: { type: string }
      header: { type: string }
    interfaces:
      Standard:
        inputs:
          log: { type: string, default: { get_input: log } }
          password: { type: string, default: { get_property: [ SELF, password ] } }
        operations:
          create: { implementation: create.yaml }
          delete: { implementation: note.sh, inputs: { what: { type: string, default: { concat: [ "delete ", { get_attribute: [ SELF, id ] } ] } } } }
  Client:
    derived_from: tosca.nodes.Root
    interfaces:
      Standard:
        inputs:
          log: { type: string, default: { get_input: log } }
        operations:
          configure:
            implementation: note.sh
            inputs:
              what: { type: string, default: { concat: [ "client ", { get_input: region } ] } }
              password: { type: string, default: { join: [ [ { get_attribute: [ db, dsn ] }, { get_attribute: [ db, url ] }, { token: [ { get_input: word }, ":", 1 ] } ], " " ] } }
topology_template:
  inputs:
    log: { type: string }
    # It is a secret only since it fills one.
    word: { type: string, constraints: [ min_length: 8 ] }
    region: { type: string, default: north }
  node_templates:
    db:
      type: Database
      properties:
        password: { get_input: word }
        url: { concat: [ "db://shop:", { get_input: word } ] }
    client: { type: Client, requirements: [ dependency: db ] }
  outputs:
    id: { value: { get_attribute: [ db, id ] } }
    dsn: { value: { get_attribute: [ db, dsn ] } }
    header: { value: { get_attribute: [ db, header ] } }
    region: { value: { get_input: region } }
