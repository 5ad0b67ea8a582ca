package workflow

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A design is a random service. Each of its parts refers only to earlier ones.
type design struct {
	parts map[string]part
	// versions holds an edition of each script, and of one that nothing uses.
	versions map[string]int
	// repeatable is "", "true" or "false".
	repeatable string
	// deploys and undeploys list the parts in a workflow of that name, if there is one.
	deploys, undeploys []string
	// rollout is the policy of app, if it has a batch.
	rollout rollout
	// keyed says that app has keys, from firstKey on, and mayGainKeys that an edit may give it some.
	keyed, mayGainKeys bool
	firstKey           int
	// takesAll says that a part which uses app uses every instance.
	takesAll bool
	// renamed holds the parts whose templates have moved to a new name.
	renamed map[string]bool
}

type rollout struct {
	batch, canary        int
	createFirst, reverts bool
}

// plain undoes the renames and keys in a name or an ID, so that the world knows each thing by one name.
var plain = strings.NewReplacer("new-", "", "[app_", "[").Replace

func (d design) spelt(name string) string {
	if d.renamed[name] {
		return "new-" + name
	}
	return name
}

type part struct {
	size, greeting int
	// count is zero for a template that does not scale.
	count     int
	protected bool
	// host and uses are requirements. create reads the id of seed, and configure the url of peer.
	host, uses, seed, peer string
}

// The names are such that one is also how the first instance of another is spelt.
var partNames = []string{"db", "db_0", "app", "web"}

var modelScripts = map[string]string{
	"create": "$size $seed $on", "configure": "$greeting $peer $needs", "start": "", "stop": "", "delete": "$size $seed $on $id",
	"prepare": "", "add": "$target", "remove": "$target", "changed": "", "check": "", "unused": "",
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func newDesign(random *rand.Rand) design {
	d := design{parts: map[string]part{}, versions: map[string]int{}, repeatable: pick(random, "", "", "true", "false")}
	for _, name := range partNames {
		if random.IntN(4) > 0 {
			d.parts[name] = newPart(random, name)
		}
	}
	d.renamed, d.takesAll, d.keyed, d.mayGainKeys = map[string]bool{}, random.IntN(2) == 0, random.IntN(5) == 0, random.IntN(3) == 0
	if random.IntN(3) == 0 {
		d.rollout = rollout{batch: pick(random, 1, 1, 2), canary: pick(random, 0, 0, 1), createFirst: random.IntN(2) == 0, reverts: random.IntN(3) == 0}
	}
	some := func() []string {
		return slices.DeleteFunc(slices.Clone(partNames), func(string) bool { return random.IntN(5) == 0 })
	}
	if random.IntN(8) == 0 {
		d.deploys = some()
	}
	if random.IntN(8) == 0 {
		d.undeploys = some()
	}
	return d.tidied()
}

func newPart(random *rand.Rand, name string) part {
	earlier := func(rarity int) string {
		if index := slices.Index(partNames, name); index > 0 && random.IntN(rarity) == 0 {
			return partNames[random.IntN(index)]
		}
		return ""
	}
	p := part{size: 1, greeting: 1, host: earlier(4), uses: earlier(2), seed: earlier(5), peer: earlier(4), protected: random.IntN(25) == 0}
	if name == "app" && random.IntN(3) > 0 {
		p.count = 1 + random.IntN(3)
	}
	return p
}

func (d design) edited(random *rand.Rand) design {
	d.parts, d.versions, d.renamed = maps.Clone(d.parts), maps.Clone(d.versions), maps.Clone(d.renamed)
	name := pick(random, append(partNames, "app")...)
	p, exists := d.parts[name]
	switch edit := random.IntN(14); {
	case edit >= 12 && name == "app" && d.mayGainKeys:
		d.keyed = true
	case edit >= 12 && name == "app" && d.keyed && random.IntN(2) == 0:
		d.firstKey++
	case edit >= 12:
		d.renamed[name] = true
	case edit < 2:
		d.versions[pick(random, "create", "configure", "delete", "add", "prepare", "unused")]++
		return d
	case !exists || edit == 2:
		p = newPart(random, name)
	case edit == 3:
		delete(d.parts, name)
		return d.tidied()
	case edit == 4:
		p.uses = newPart(random, name).uses
	case edit == 5 && p.protected:
		p.protected = false
	case edit < 8:
		p.size = 1 + p.size%3
	default:
		p.greeting++
	}
	if p != (part{}) {
		d.parts[name] = p
	}
	return d.tidied()
}

// tidied drops the references that have no single node to refer to.
func (d design) tidied() design {
	if app, exists := d.parts["app"]; exists && d.keyed {
		app.count = max(app.count, 1)
		d.parts["app"] = app
	}
	for name, p := range d.parts {
		for _, other := range []*string{&p.host, &p.uses, &p.seed, &p.peer} {
			if target, exists := d.parts[*other]; !exists || target.count > 0 && other != &p.uses {
				*other = ""
			}
		}
		d.parts[name] = p
	}
	return d
}

// needs returns the part whose id a part's configure is given.
func (d design) needs(name string) string {
	if uses := d.parts[name].uses; d.parts[uses].count == 0 {
		return uses
	}
	return ""
}

func (d design) names() []string {
	return slices.DeleteFunc(slices.Clone(partNames), func(name string) bool { _, exists := d.parts[name]; return !exists })
}

const modelTypes = `tosca_definitions_version: tosca_2_0
capability_types: { Any: {} }
policy_types:
  opera.policies.Protect: {}
  opera.policies.Rollout: { properties: { batch: { type: integer, required: false }, canary: { type: integer, required: false }, create_first: { type: boolean, required: false }, on_failure: { type: string, required: false } } }
  opera.policies.Keys: { properties: { keys: { type: list } } }
  Care: {}
interface_types:
  Standard: { operations: { create: {}, configure: {}, start: {}, stop: {}, delete: {} } }
  Configure: { operations: { pre_configure_target: {}, add_target: {}, remove_target: {}, target_changed: {} } }
relationship_types:
  HostedOn: {}
  Uses:
    interfaces:
      Configure:
        type: Configure
        inputs:
          who: { value: { $get_attribute: [ SELF, SOURCE, who ] } }
          target: { value: { $get_attribute: [ SELF, TARGET, id ] } }
        operations: { pre_configure_target: prepare.sh, add_target: add.sh, remove_target: remove.sh, target_changed: changed.sh }
node_types:
  Part:
    metadata: { %s }
    properties: { size: &any { type: string, required: false }, who: *any, greeting: *any, seed: *any, on: *any, peer: *any, needs: *any }
    attributes: { id: { type: string }, url: { type: string } }
    capabilities: { any: Any }
    requirements: [ host: { capability: Any, relationship: HostedOn }, uses: { capability: Any, relationship: Uses } ]
    interfaces:
      Standard:
        type: Standard
        inputs:
          who: { value: { $get_attribute: [ SELF, who ] } }
          id: { value: { $get_attribute: [ SELF, id ] } }
          size: { value: { $get_property: [ SELF, size ] } }
          seed: { value: { $get_property: [ SELF, seed ] } }
          on: { value: { $get_property: [ SELF, on ] } }
        operations:
          create: create.sh
          configure:
            implementation: configure.sh
            inputs:
              greeting: { value: { $get_property: [ SELF, greeting ] } }
              peer: { value: { $get_property: [ SELF, peer ] } }
              needs: { value: { $get_property: [ SELF, needs ] } }
          start: start.sh
          stop: stop.sh
          delete: delete.sh
`

// template writes the service. Its output tells which design is deployed.
func (d design) template(number int) string {
	var text strings.Builder
	metadata := ""
	if d.repeatable != "" {
		metadata = "opera.repeatable: " + d.repeatable
	}
	fmt.Fprintf(&text, modelTypes, metadata)
	fmt.Fprintf(&text, "service_template:\n  outputs: { design: { value: %d } }\n  node_templates:\n    idle: { type: Idle }\n", number)
	var policies []string
	for _, name := range slices.Backward(d.names()) {
		p := d.parts[name]
		who := "{ $concat: [ " + name + "_, $node_index ] }"
		isKeyed := name == "app" && d.keyed
		if isKeyed {
			who, policies = "{ $get_attribute: [ SELF, instance_key ] }", append(policies, d.keys())
		}
		fmt.Fprintf(&text, "    %s:\n      type: Part\n", d.spelt(name))
		if d.renamed[name] {
			fmt.Fprintf(&text, "      metadata: { opera.moved_from: %s }\n", name)
		}
		fmt.Fprintf(&text, "      properties: { who: %s, size: s%d, greeting: g%d", who, p.size, p.greeting)
		for _, read := range [][3]string{{"seed", p.seed, "id"}, {"on", p.host, "id"}, {"peer", p.peer, "url"}, {"needs", d.needs(name), "id"}} {
			if read[1] != "" {
				fmt.Fprintf(&text, ", %s: { $get_attribute: [ %s, %s ] }", read[0], d.spelt(read[1]), read[2])
			}
		}
		text.WriteString(" }\n      requirements: [ ")
		if p.host != "" {
			text.WriteString("host: " + d.spelt(p.host) + ", ")
		}
		if p.uses != "" {
			text.WriteString("uses: " + d.requirement(p.uses))
		}
		if text.WriteString(" ]\n"); p.count > 0 && !isKeyed {
			fmt.Fprintf(&text, "      count: %d\n", p.count)
		}
		if p.protected {
			policies = append(policies, fmt.Sprintf("guard-%s: { type: opera.policies.Protect, targets: [ %s ] }", name, d.spelt(name)))
		}
		if r := d.rollout; name == "app" && r.batch > 0 {
			canary := map[int]string{1: ", canary: 1"}[r.canary]
			policies = append(policies, fmt.Sprintf("release: { type: opera.policies.Rollout, targets: [ %s ], properties: { batch: %d, create_first: %t, on_failure: %s%s } }",
				d.spelt(name), r.batch, r.createFirst, map[bool]string{true: "revert", false: "halt"}[r.reverts], canary))
		}
	}
	d.writeWorkflows(&text, policies)
	return strings.Replace(text.String(), "node_types:\n", "node_types:\n  Idle: {}\n", 1)
}

func (d design) keys() string {
	var keys []string
	for i := range d.parts["app"].count {
		keys = append(keys, fmt.Sprint("app_", d.firstKey+i))
	}
	return fmt.Sprintf("keys: { type: opera.policies.Keys, targets: [ %s ], properties: { keys: [ %s ] } }", d.spelt("app"), strings.Join(keys, ", "))
}

func (d design) requirement(target string) string {
	if d.takesAll && d.parts[target].count > 0 {
		return "[ " + d.spelt(target) + ", ALL ]"
	}
	return d.spelt(target)
}

func (d design) writeWorkflows(text *strings.Builder, policies []string) {
	names := d.names()
	if len(names) == 0 {
		return
	}
	last := d.spelt(names[len(names)-1])
	fmt.Fprintf(text, "  workflows:\n    bounce: { steps: { all: { target: %s, activities: [ call_operation: Standard.stop, call_operation: Standard.start ] } } }\n", last)
	write := func(workflow string, order []string, activities string) {
		if order = slices.DeleteFunc(slices.Clone(order), func(name string) bool { return !slices.Contains(names, name) }); len(order) == 0 {
			return
		}
		fmt.Fprintf(text, "    %s:\n      steps:\n", workflow)
		for i, name := range order {
			fmt.Fprintf(text, "        %s: { target: %s, activities: [ %s ], on_success: [ %s ] }\n", name, d.spelt(name), activities, strings.Join(order[i+1:min(i+2, len(order))], ""))
		}
	}
	write("deploy", d.inDeployWorkflow(), "delegate: deploy")
	reversed := slices.Clone(d.undeploys)
	slices.Reverse(reversed)
	write("undeploy", reversed, "delegate: undeploy")
	policies = append(policies, fmt.Sprintf("care: { type: Care, targets: [ %s ], triggers: { tick: { event: tick, action: [ call_operation: Standard.start ] } } }", last))
	fmt.Fprintf(text, "  policies:\n    - %s\n", strings.Join(policies, "\n    - "))
}

// inDeployWorkflow leaves out the parts that need one that is left out.
func (d design) inDeployWorkflow() (order []string) {
	for _, name := range d.deploys {
		p := d.parts[name]
		if !slices.ContainsFunc([]string{p.host, p.uses, p.seed, p.peer}, func(other string) bool { return other != "" && !slices.Contains(order, other) }) {
			order = append(order, name)
		}
	}
	return order
}
