# A web page, served from this machine. It needs no root. Try:
#
#   opera deploy service.yaml                   make it
#   opera outputs                               see where it is
#   opera update service.yaml --input greeting=Welcome
#   opera undeploy                              take it away again
#
# `opera explain WORD` explains any word in this file, such as opera.nodes.Process.
tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: my-service
  template_version: "1.0"

# The node types that come with opera, all named opera.nodes.*.
imports: [ opera ]

topology_template:
  # What you can choose when you deploy, with --input NAME=VALUE.
  inputs:
    greeting: { type: string, default: Hello from opera }
    port: { type: integer, default: 8642 }
    folder: { type: string, default: ~/opera-site }

  # The things that make up the service. Each has a type, properties (what you
  # want) and requirements (the nodes that must be there first).
  node_templates:
    site:
      type: opera.nodes.Directory
      properties:
        path: { get_input: folder }

    page:
      type: opera.nodes.File
      properties:
        path: { concat: [ { get_input: folder }, /index.html ] }
        content: { concat: [ '<!doctype html><meta charset="utf-8"><h1>', { get_input: greeting }, "</h1>\n" ] }
      requirements:
        - dependency: site

    server:
      type: opera.nodes.Process
      properties:
        command: { concat: [ "python3 -m http.server --bind 127.0.0.1 ", { get_input: port } ] }
        # An attribute is what you got: here, the folder's path with ~ spelt out.
        directory: { get_attribute: [ site, full_path ] }
      requirements:
        - dependency: page

    ready:
      type: opera.nodes.Wait
      properties:
        url: { concat: [ "http://127.0.0.1:", { get_input: port }, / ] }
      requirements:
        - dependency: server

    # To use another machine, add this node, and add `- host: machine` to the
    # requirements of those above.
    #
    # machine:
    #   type: opera.nodes.Host
    #   properties: { public_address: 192.0.2.10, ssh_user: debian }

  # What `opera outputs` prints.
  outputs:
    url:
      description: Open this in a browser.
      value: { get_property: [ ready, url ] }
