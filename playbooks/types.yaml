tosca_definitions_version: tosca_simple_yaml_1_3

description: The types that come with opera, so that a first service needs no playbook.

dsl_definitions:
  repeatable: &repeatable { opera.repeatable: "true" }

  path: &path
    type: string
    description: Its place on the host, which must be absolute or start with ~/, and hold no $.
    constraints: [ pattern: "(/|~/)[^$]*" ]
  mode: &mode
    type: string
    required: false
    description: The permissions, such as "0640".
  owner: &owner
    type: string
    required: false
    description: The user who owns it.
  group: &group
    type: string
    required: false
    description: The group that owns it.
  directory: &directory
    type: string
    default: "~"
    description: The folder in which it runs.
  id: &id
    type: string
    default: ""
    description: A random name that tells this node's work from any other.
  health: &health
    type: any
    required: false
    description: >-
      What must answer, as seen from the host, for it to count as healthy: a URL, a port or ADDRESS:PORT, or else a
      shell command.

interface_types:
  opera.interfaces.Health:
    derived_from: tosca.interfaces.Root
    description: How opera asks whether a node works.
    operations:
      check:
        description: >-
          One quick try that changes nothing, and fails if the node does not work. opera repeats it until the deadline
          after each start or change, and runs it once for drift and heal.

policy_types:
  opera.policies.Protect:
    derived_from: tosca.policies.Root
    description: Its targets and their hosts are never deleted, by any command, until an update has removed this policy.

  opera.policies.Rollout:
    derived_from: tosca.policies.Root
    description: How the instances of its targets take a change, batch by batch.
    properties:
      batch:
        type: integer
        required: false
        description: How many instances change at once. Without it, a quarter of them and at least one.
        constraints: [ greater_than: 0 ]
      canary:
        type: integer
        required: false
        description: How many instances change before the rollout waits for `opera promote` or `opera rollback`.
        constraints: [ greater_or_equal: 0 ]
      pause:
        type: scalar-unit.time
        required: false
        description: How long to wait between batches, such as 10 s.
        constraints: [ greater_or_equal: 0 s ]
      deadline:
        type: scalar-unit.time
        required: false
        description: How long an instance may take to turn healthy, such as 2 m.
        constraints: [ greater_than: 0 s ]
      create_first:
        type: boolean
        required: false
        description: Whether a replacement starts before the instance that it replaces goes.
      on_failure:
        type: string
        required: false
        description: "What a failure does: halt the rollout, which is the default, or revert the instances that have changed."
        constraints: [ valid_values: [ halt, revert ] ]

  opera.policies.Keys:
    derived_from: tosca.policies.Root
    description: Its targets have an instance for each key, which is known by that key and not by its index.
    properties:
      keys:
        type: list
        description: >-
          Distinct strings or whole numbers, which may be read from another node's attribute. An instance has its own as the
          string instance_key.

node_types:
  opera.nodes.Host:
    derived_from: tosca.nodes.Compute
    description: >-
      A machine that exists already and answers SSH. Name it as the host of other nodes and their work is done there.
      The machine itself is neither made nor deleted.
    metadata: *repeatable
    properties:
      public_address: { type: string, description: Its name or IP address. The name localhost means this machine without SSH. }
      ssh_user: { type: string, required: false, description: The user to log in as. }
      ssh_port: { type: integer, required: false, description: The port on which SSH listens., constraints: [ in_range: [ 1, 65535 ] ] }
      ssh_key_file: { type: string, required: false, description: "The path of the private key on the machine that runs opera, or the key's own text." }
      ssh_jump_host: { type: string, required: false, description: "A machine to go through, as user@host:port." }
      worker_queue: { type: string, required: false, description: The queue of the workers that can reach it. }

  opera.nodes.Hosts:
    derived_from: tosca.nodes.Compute
    description: >-
      The machines of an Ansible inventory, with an instance for each that is known by its name there. A node that names
      this as its host has an instance on each, and its playbooks see the inventory as ansible-playbook --limit would.
      The machines themselves are neither made nor deleted. An instance's public_address is its ansible_host.
    metadata: *repeatable
    properties:
      pattern: { type: string, default: all, description: "Which hosts, as a play says it: a group, or a pattern such as app:!app3." }
      inventory: &inventory
        type: any
        required: false
        description: The inventory's file or folder, or a list of them. Without it, the one that ansible.cfg names.
    attributes:
      inventory_hostname: { type: string, description: The host's name in the inventory. }
      ssh_user: { type: string, description: The user that the inventory names. }
      ssh_port: { type: integer, description: The port that the inventory names. }

  opera.nodes.Role:
    derived_from: tosca.nodes.SoftwareComponent
    description: >-
      An Ansible role, applied to its host as it is. It is applied again, batch by batch, when a file that it read or a
      variable that it uses has changed. With no host, it acts on this machine.
    metadata: *repeatable
    properties:
      role: { type: string, description: "Its name, which is found as a playbook at the source's root would find it, or else in the roles folder of an imported library." }
      variables: &variables
        type: map
        entry_schema: { type: any }
        required: false
        description: Variables that go over all others, as those of --extra-vars do. They may hold Jinja.
      tasks_from: { type: string, required: false, description: "The file in its tasks folder that applies it, if not main." }
      stop_from: { type: string, required: false, description: "The file of tasks that stops it, before it is applied again or deleted." }
      delete_from: { type: string, required: false, description: "The file of tasks that removes it. Without one, deleting the node leaves the host as it is." }
      check_from: { type: string, required: false, description: "The file of tasks that fails unless it is healthy, and changes nothing." }
      become: { type: boolean, required: false, description: "Whether to act as root, as a play's become. Without it, ansible.cfg decides." }
      gather_facts: { type: boolean, required: false, description: "Whether to gather facts first, as a play's gather_facts." }
    requirements:
      - host:
          capability: tosca.capabilities.Compute
          node: tosca.nodes.Compute
          relationship: tosca.relationships.HostedOn
          occurrences: [ 0, 1 ]
    interfaces:
      Standard:
        operations:
          configure:
            implementation: opera-role.yaml
            inputs: &role_inputs
              opera_role: { value: { get_property: [ SELF, role ] } }
              opera_variables: &variables_input { value: { get_property: [ SELF, variables ] } }
              opera_become: &become_input { value: { get_property: [ SELF, become ] } }
              opera_gather_facts: { value: { get_property: [ SELF, gather_facts ] } }
          stop: &role_part { implementation: opera-role-part.yaml, inputs: *role_inputs }
          delete: *role_part
      Health:
        type: opera.interfaces.Health
        operations:
          check: *role_part

  opera.nodes.Playbook:
    derived_from: tosca.nodes.Root
    description: >-
      An Ansible playbook, run once over its whole inventory as ansible-playbook runs it. It runs again when a file that it
      read, a variable that it uses or the inventory's hosts have changed. Deleting the node undoes nothing.
    metadata: *repeatable
    properties:
      playbook: { type: string, description: "Its file, such as site.yml." }
      inventory: *inventory
      variables: *variables
      limit: { type: any, required: false, description: "The pattern of the only hosts to run on, as --limit, or a list of them." }
      tags: { type: any, required: false, description: "The only tags to run, as --tags, or a list of them." }
      skip_tags: { type: any, required: false, description: "The tags to leave out, as --skip-tags, or a list of them." }
      become: { type: boolean, required: false, description: "Whether to act as root where the playbook does not say, as --become." }
    interfaces:
      Standard:
        operations:
          configure:
            implementation: opera-playbook.yaml
            inputs:
              opera_variables: *variables_input
              opera_limit: { value: { get_property: [ SELF, limit ] } }
              opera_tags: { value: { get_property: [ SELF, tags ] } }
              opera_skip_tags: { value: { get_property: [ SELF, skip_tags ] } }
              opera_become: *become_input

  opera.nodes.Root:
    derived_from: tosca.nodes.SoftwareComponent
    description: The parent of the built-in types that act on a host. With no host, they act on this machine.
    metadata: *repeatable
    properties:
      become: { type: boolean, default: false, description: Whether to act as root through sudo. }
    requirements:
      - host:
          capability: tosca.capabilities.Compute
          node: tosca.nodes.Compute
          relationship: tosca.relationships.HostedOn
          occurrences: [ 0, 1 ]
    interfaces:
      Standard:
        inputs:
          as_root: &root_input { value: { get_property: [ SELF, become ] } }

  opera.nodes.Package:
    derived_from: opera.nodes.Root
    description: >-
      A package of the host's own package manager, such as apt or dnf. Installing one needs `become: true`.
      It is removed again only if this node installed it and no other package has come to need it.
    metadata: *repeatable
    properties:
      name: { type: string, description: The package's name. }
    attributes:
      installed: { type: boolean, default: false, description: Whether this node installed it. }
      packages: { type: list, entry_schema: { type: string }, description: The packages of that name that were not there before. }
    interfaces:
      Standard:
        operations:
          create:
            implementation: package-create.yaml
            inputs:
              package_name: &package_input { value: { get_property: [ SELF, name ] } }
              installed: &installed_input { value: { get_attribute: [ SELF, installed ] } }
          delete:
            implementation: package-delete.yaml
            inputs:
              package_name: *package_input
              installed: *installed_input
              own_packages: { value: { get_attribute: [ SELF, packages ] } }

  opera.nodes.Path:
    derived_from: opera.nodes.Root
    description: The parent of the built-in types that live at a path. Missing parent folders are made.
    metadata: *repeatable
    properties:
      path: *path
    attributes:
      full_path: { type: string, default: "", description: The path with ~ spelt out. }
      created:
        type: list
        entry_schema: { type: string }
        default: []
        description: The path and those of its parents that were not there before.
    interfaces:
      Standard:
        inputs:
          wanted_path: { value: { get_property: [ SELF, path ] } }
          full_path: { value: { get_attribute: [ SELF, full_path ] } }
          created_paths: { value: { get_attribute: [ SELF, created ] } }

  opera.nodes.Directory:
    derived_from: opera.nodes.Path
    description: A folder. It is removed again if this node made it and it is empty by then.
    metadata: *repeatable
    properties:
      mode: *mode
      owner: *owner
      group: *group
      purge:
        type: boolean
        default: false
        description: Whether to remove a folder that this node made together with whatever is in it.
    attributes:
      id: &late_id { type: string, description: A random name that tells this node's work from any other. }
      found: { type: map, entry_schema: { type: string }, description: "The mode, owner and group that it had before this node set them." }
    interfaces:
      Standard:
        inputs:
          found_access: { value: { get_attribute: [ SELF, found ] } }
        operations:
          create:
            implementation: { primary: directory-create.yaml, dependencies: [ path-claim.yaml, node-id.yaml ] }
          configure:
            implementation: directory-configure.yaml
            inputs:
              path_mode: &mode_input { value: { get_property: [ SELF, mode ] } }
              path_owner: &owner_input { value: { get_property: [ SELF, owner ] } }
              path_group: &group_input { value: { get_property: [ SELF, group ] } }
          delete:
            implementation: { primary: directory-delete.yaml, dependencies: [ path-release.yaml ] }
            inputs:
              purge: { value: { get_property: [ SELF, purge ] } }

  opera.nodes.File:
    derived_from: opera.nodes.Path
    description: >-
      A file, made from one of content, source and template. A file that was there before is kept aside, and put back
      when this node is deleted.
    metadata: *repeatable
    properties:
      content: { type: string, required: false, description: The file's text. }
      source: { type: string, required: false, description: "A file of the service to copy, such as files/logo.png." }
      template: { type: string, required: false, description: "A file of the service to fill in with Jinja, such as app.ini.j2." }
      variables: { type: map, default: {}, description: Values that the template reads as variables.NAME. }
      mode: *mode
      owner: *owner
      group: *group
    attributes:
      checksum: { type: string, default: "", description: A digest of the content for other nodes to watch. }
    interfaces:
      Standard:
        operations:
          create:
            implementation: { primary: file-create.yaml, dependencies: [ path-claim.yaml ] }
          configure:
            implementation: file-configure.yaml
            inputs:
              file_content: { value: { get_property: [ SELF, content ] } }
              file_source: { value: { get_property: [ SELF, source ] } }
              file_template: { value: { get_property: [ SELF, template ] } }
              file_variables: { value: { get_property: [ SELF, variables ] } }
              path_mode: *mode_input
              path_owner: *owner_input
              path_group: *group_input
          delete:
            implementation: { primary: file-delete.yaml, dependencies: [ path-release.yaml ] }

  opera.nodes.Checkout:
    derived_from: opera.nodes.Path
    description: >-
      A git repository, cloned into a folder. Deleting the node removes the clone, but no file, edit or commit of anyone else.
    metadata: *repeatable
    properties:
      repository: { type: string, description: The URL to clone. }
      ref: { type: string, default: HEAD, description: "The branch, tag or commit to check out." }
    attributes:
      commit: { type: string, default: "", description: The commit that is checked out. }
      cloned: { type: boolean, default: false, description: Whether the clone in the folder is this node's. }
    interfaces:
      Standard:
        inputs:
          cloned: { value: { get_attribute: [ SELF, cloned ] } }
        operations:
          create:
            implementation: { primary: checkout-create.yaml, dependencies: [ path-claim.yaml ] }
          configure:
            implementation: { primary: checkout-configure.yaml, dependencies: [ checkout-run.yaml, checkout-git.sh ] }
            inputs:
              git_repository: { value: { get_property: [ SELF, repository ] } }
              git_ref: { value: { get_property: [ SELF, ref ] } }
          delete:
            implementation: { primary: checkout-delete.yaml, dependencies: [ checkout-run.yaml, checkout-git.sh, path-release.yaml ] }

  opera.nodes.Program:
    derived_from: opera.nodes.Root
    description: The parent of the built-in types that run something.
    metadata: *repeatable
    properties:
      environment: { type: map, default: {}, description: Environment variables by name. }
      watch:
        type: list
        default: []
        description: "Values whose change makes it run again, such as a file's checksum or a checkout's commit."
    interfaces:
      Standard:
        inputs:
          program_environment: &environment_input { value: { get_property: [ SELF, environment ] } }
          watched: { value: { get_property: [ SELF, watch ] } }

  opera.nodes.Command:
    derived_from: opera.nodes.Program
    description: A shell command that runs to its end. It runs again when its settings change, so it should be safe to repeat.
    metadata: *repeatable
    properties:
      command: { type: string, description: What /bin/sh runs. It stops at the first line that fails. }
      unless:
        type: string
        required: false
        description: A command that changes nothing and succeeds if the work is done already. Drift is told by it.
      undo:
        type: string
        required: false
        description: A command to run when the node is deleted, if its command has run. Those of its earlier commands follow it.
      directory: *directory
    attributes:
      output: { type: string, default: "", description: What the command printed. }
      ran: { type: boolean, default: false, description: Whether the command has ever succeeded. }
      command_digest: { type: string, description: A digest of the command that last succeeded. }
      id: *late_id
      watch_digest: &watch_digest { type: string, default: "", description: A digest of the watched values when it last ran. }
    interfaces:
      Standard:
        inputs:
          program_directory: &directory_input { value: { get_property: [ SELF, directory ] } }
        operations:
          configure:
            implementation: { primary: command-configure.yaml, dependencies: [ command-run.yaml, program-vars.yaml ] }
            inputs:
              program_command: &command_input { value: { get_property: [ SELF, command ] } }
              unless_command: { value: { get_property: [ SELF, unless ] } }
          stop:
            implementation: { primary: command-stop.yaml, dependencies: [ node-id.yaml, program-vars.yaml ] }
            inputs: &undo_inputs
              program_command: *command_input
              undo_command: { value: { get_property: [ SELF, undo ] } }
              has_run: { value: { get_attribute: [ SELF, ran ] } }
              last_command: { value: { get_attribute: [ SELF, command_digest ] } }
              own_id: &id_input { value: { get_attribute: [ SELF, id ] } }
          delete:
            implementation: { primary: command-delete.yaml, dependencies: [ command-stop.yaml, node-id.yaml, program-vars.yaml ] }
            inputs: *undo_inputs

  opera.nodes.Process:
    derived_from: opera.nodes.Program
    description: >-
      A program that goes on running in the background, with no need for root or systemd. Nothing starts it again after a
      crash or a reboot but `opera redeploy --mode heal`.
    metadata: *repeatable
    properties:
      command: { type: string, description: What /bin/sh runs. It must stay in the foreground. }
      directory: *directory
      health: *health
    attributes:
      id: *id
      pid: { type: integer, default: 0, description: The ID of its process group. }
      log: { type: string, default: "", description: The file on the host that gets what it prints. }
    interfaces:
      Standard:
        inputs:
          own_id: *id_input
        operations:
          create:
            implementation: { primary: program-create.yaml, dependencies: [ node-id.yaml ] }
          start:
            implementation:
              primary: process-start.yaml
              dependencies: &process_files [ program-judge.yaml, program-judge.py, program-vars.yaml, process-vars.yaml, process-control.py ]
            inputs:
              program_command: *command_input
              program_directory: *directory_input
          stop:
            implementation: { primary: process-stop.yaml, dependencies: [ process-control.py ] }
          delete:
            implementation: { primary: process-delete.yaml, dependencies: [ process-stop.yaml, process-control.py ] }
      Health:
        type: opera.interfaces.Health
        operations:
          check:
            implementation: { primary: process-check.yaml, dependencies: *process_files }
            inputs:
              as_root: *root_input
              health: &health_input { value: { get_property: [ SELF, health ] } }
              program_environment: *environment_input
              program_directory: *directory_input
              own_id: *id_input

  opera.nodes.Service:
    derived_from: opera.nodes.Program
    description: >-
      A systemd service that is running and enabled: the system's with `become: true`, otherwise the user's own. With a command
      this node writes the unit. Without one it uses a unit that exists, and leaves it in the end as it found it.
    metadata: *repeatable
    properties:
      name:
        type: string
        description: The unit's name without .service, made of letters, digits and _.@:- only.
        constraints: [ pattern: "[A-Za-z0-9_][A-Za-z0-9_.@:-]*" ]
      command: { type: string, required: false, description: The unit's ExecStart line. }
      user: { type: string, required: false, description: The user as whom a system service runs. }
      directory: *directory
      health: *health
    attributes:
      found:
        type: map
        entry_schema: { type: boolean }
        default: {}
        description: "Whether the unit was present, active and enabled before."
      watch_digest: *watch_digest
    interfaces:
      Standard:
        inputs:
          unit_name: &unit_input { value: { get_property: [ SELF, name ] } }
          found_unit: { value: { get_attribute: [ SELF, found ] } }
        operations:
          create:
            implementation: { primary: service-create.yaml, dependencies: [ service-survey.yaml, service-vars.yaml ] }
          start:
            implementation:
              primary: service-start.yaml
              dependencies: &service_files [ program-judge.yaml, program-judge.py, program-vars.yaml, service-survey.yaml, service-vars.yaml ]
            inputs:
              program_command: *command_input
              program_directory: *directory_input
              unit_user: { value: { get_property: [ SELF, user ] } }
              last_digest: { value: { get_attribute: [ SELF, watch_digest ] } }
          stop:
            implementation: { primary: service-stop.yaml, dependencies: [ service-vars.yaml ] }
          delete:
            implementation: { primary: service-delete.yaml, dependencies: [ service-stop.yaml, service-vars.yaml ] }
            inputs:
              program_command: *command_input
      Health:
        type: opera.interfaces.Health
        operations:
          check:
            implementation: { primary: service-check.yaml, dependencies: *service_files }
            inputs:
              as_root: *root_input
              health: *health_input
              program_environment: *environment_input
              program_directory: *directory_input
              unit_name: *unit_input
              unit_user: { value: { get_property: [ SELF, user ] } }

  opera.nodes.Container:
    derived_from: opera.nodes.Program
    description: >-
      A container, run by Docker or Podman. It is made anew when its settings change, with the same volumes.
      Images and volumes are never removed.
    metadata: *repeatable
    properties:
      name: { type: string, description: The container's name. }
      image: { type: string, description: "The image, such as nginx:1.27." }
      arguments: { type: list, entry_schema: { type: string }, default: [], description: What to run instead of the image's own command. }
      ports: { type: list, entry_schema: { type: string }, default: [], description: "Ports to publish, such as 127.0.0.1:8080:80." }
      volumes: { type: list, entry_schema: { type: string }, default: [], description: "Volumes to mount, such as data:/var/lib/data." }
      network: { type: string, required: false, description: An existing network to join. }
      engine: { type: string, default: docker, description: The program that runs it., constraints: [ valid_values: [ docker, podman ] ] }
      health: *health
    attributes:
      id: *id
    interfaces:
      Standard:
        inputs:
          own_id: *id_input
          container_engine: &engine_input { value: { get_property: [ SELF, engine ] } }
        operations:
          create:
            implementation: { primary: container-create.yaml, dependencies: [ program-create.yaml, node-id.yaml ] }
          start:
            implementation:
              primary: container-start.yaml
              dependencies: &container_files [ program-judge.yaml, program-judge.py, program-vars.yaml, container-vars.yaml ]
            inputs:
              container_name: { value: { get_property: [ SELF, name ] } }
              container_image: { value: { get_property: [ SELF, image ] } }
              container_arguments: { value: { get_property: [ SELF, arguments ] } }
              container_ports: { value: { get_property: [ SELF, ports ] } }
              container_volumes: { value: { get_property: [ SELF, volumes ] } }
              container_network: &network_input { value: { get_property: [ SELF, network ] } }
          stop:
            implementation: { primary: container-stop.yaml, dependencies: [ container-vars.yaml ] }
          delete:
            implementation: { primary: container-delete.yaml, dependencies: [ container-vars.yaml ] }
      Health:
        type: opera.interfaces.Health
        operations:
          check:
            implementation: { primary: container-check.yaml, dependencies: *container_files }
            inputs:
              as_root: *root_input
              health: *health_input
              program_environment: *environment_input
              own_id: *id_input
              container_engine: *engine_input
              container_network: *network_input

  opera.nodes.Wait:
    derived_from: opera.nodes.Root
    description: >-
      A pause until a port or a URL answers, as seen from the host. Nodes that depend on it start after that.
      It waits again when a node that it needs has changed.
    metadata: *repeatable
    properties:
      url: { type: string, required: false, description: A URL that must answer with status 200. }
      port: { type: integer, required: false, description: A TCP port that must accept connections., constraints: [ in_range: [ 1, 65535 ] ] }
      address: { type: string, default: 127.0.0.1, description: The address of that port. }
      timeout: { type: integer, default: 60, description: How many seconds to wait before failing., constraints: [ greater_than: 0 ] }
    interfaces:
      Standard:
        operations:
          start:
            implementation: wait-start.yaml
            inputs:
              wait_url: { value: { get_property: [ SELF, url ] } }
              wait_port: { value: { get_property: [ SELF, port ] } }
              wait_address: { value: { get_property: [ SELF, address ] } }
              wait_seconds: { value: { get_property: [ SELF, timeout ] } }

  opera.nodes.Terraform:
    derived_from: tosca.nodes.Root
    description: >-
      A Terraform or OpenTofu module, applied where opera or its worker runs. A changed module or variable is applied in
      place. The module's own plan is part of opera's, and what that destroys or replaces needs consent. Its state is kept in
      the node's folder, unless the module names a backend. Deleting the node destroys all that the state lists.
    metadata: *repeatable
    properties:
      module: { type: string, description: "A folder of the service, such as infra. The modules and files that it names by ../ come along." }
      variables: { type: map, default: {}, description: Values for the module's variables. }
      backend_config: { type: map, default: {}, description: Settings that complete the module's backend block. }
      program:
        type: string
        required: false
        description: Which program runs it. Without this, tofu if that is installed, and else terraform.
        constraints: [ valid_values: [ tofu, terraform ] ]
      adopt_state:
        type: boolean
        default: false
        description: Whether to take over what a terraform.tfstate in the module's folder lists. The node goes on with a copy of that file.
    attributes:
      outputs:
        type: map
        description: "The module's outputs, read as in get_attribute: [ infra, outputs, address ]. The sensitive ones are secrets."
      secrets: { type: list, description: "The values of the sensitive outputs, now and earlier, so that they are masked." }
      lineage: { type: string, description: "The id of its state. opera uses no other, so a state that has moved makes nothing twice." }
    interfaces:
      Standard:
        inputs:
          variables: { value: { get_property: [ SELF, variables ] } }
          backend_config: { value: { get_property: [ SELF, backend_config ] } }
          program: { value: { get_property: [ SELF, program ] } }
          identity: { value: { get_attribute: [ SELF, lineage ] } }
        operations:
          configure:
            implementation: terraform
            inputs:
              action: { value: apply }
              adopt_state: { value: { get_property: [ SELF, adopt_state ] } }
              secrets: { value: { get_attribute: [ SELF, secrets ] } }
            outputs:
              outputs: [ SELF, outputs ]
          delete:
            implementation: terraform
            inputs:
              action: { value: destroy }

  opera.nodes.Helm:
    derived_from: opera.nodes.Root
    description: >-
      A Helm release, made by helm 3.13 or later on its host. A changed chart, version or value upgrades it in place. It has
      drifted if someone else has upgraded or removed it, or edited or deleted what the chart made.
    metadata: *repeatable
    properties:
      name: { type: string, description: The release's name., constraints: [ pattern: "[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?" ] }
      chart: { type: string, description: "A folder or archive of the service, an oci:// or https:// URL, or a name in the repository." }
      repository: { type: string, required: false, description: The URL of the repository that has the chart. }
      version: { type: string, required: false, description: "The version of a chart that is fetched. Without it, a rollback gets the newest too." }
      values: { type: map, default: {}, description: What a values.yaml would hold. }
      namespace: { type: string, required: false, description: "Its namespace, if not the kubeconfig's. A missing one is made, and stays." }
      kubeconfig: { type: string, required: false, description: "The path of a kubeconfig on the host, if not helm's usual one." }
      credentials: { type: string, required: false, description: "The text of a kubeconfig, such as a module's output, in place of that path." }
      context: { type: string, required: false, description: The context to use in the kubeconfig. }
      wait: { type: boolean, default: true, description: Whether to wait until what it has made is ready. }
      timeout: { type: integer, default: 300, description: How many seconds to wait before failing., constraints: [ greater_than: 0 ] }
      take_over: { type: boolean, default: false, description: "Whether to upgrade, and in the end remove, a release of that name that is there already." }
    attributes:
      id: *id
      revision: { type: integer, description: Helm's number for the revision that opera last made. }
    interfaces:
      Standard:
        inputs:
          own_id: *id_input
          release_name: { value: { get_property: [ SELF, name ] } }
          release_namespace: { value: { get_property: [ SELF, namespace ] } }
          helm_kubeconfig: { value: { get_property: [ SELF, kubeconfig ] } }
          helm_credentials: { value: { get_property: [ SELF, credentials ] } }
          helm_context: { value: { get_property: [ SELF, context ] } }
        operations:
          create:
            implementation: { primary: helm-create.yaml, dependencies: [ helm-run.yaml, helm-release.py, program-create.yaml, node-id.yaml ] }
          configure:
            implementation: { primary: helm-configure.yaml, dependencies: &helm_files [ helm-run.yaml, helm-release.py ] }
            inputs:
              helm_chart: { value: { get_property: [ SELF, chart ] } }
              helm_repository: { value: { get_property: [ SELF, repository ] } }
              helm_version: { value: { get_property: [ SELF, version ] } }
              helm_values: { value: { get_property: [ SELF, values ] } }
              helm_wait: &helm_wait_input { value: { get_property: [ SELF, wait ] } }
              helm_timeout: &helm_timeout_input { value: { get_property: [ SELF, timeout ] } }
              take_over: &take_over_input { value: { get_property: [ SELF, take_over ] } }
          delete:
            implementation: { primary: helm-delete.yaml, dependencies: *helm_files }
            inputs:
              helm_wait: *helm_wait_input
              helm_timeout: *helm_timeout_input
              take_over: *take_over_input
