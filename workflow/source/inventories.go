package source

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/ansiblecfg"
	"opera/internal/diag"
	"opera/internal/value"
	"opera/parser/csar"
	"opera/topology"
	"opera/workflow/source/bundle"
	"opera/workflow/source/inventory"
)

// inventories are those that one building of a service reads.
type inventories struct {
	*Service
	// reader is nil for a stored revision, which has its inventories with it.
	reader *inventory.Reader
	// read holds them by ID. One that could not be read is nil.
	read map[string]*inventory.Inventory
	// hosts says where the instances of each Hosts template come from.
	hosts map[addr.Template]hostsOrigin
	// told holds the places of the problems that have been reported.
	told map[diag.Position]bool
}

type hostsOrigin struct {
	*inventory.Inventory
	pattern string
	// unfit holds why a script cannot reach a host.
	unfit map[string]string
}

func (s *Service) inventories() *inventories {
	i := &inventories{Service: s, read: map[string]*inventory.Inventory{}, hosts: map[addr.Template]hostsOrigin{}, told: map[diag.Position]bool{}}
	if s.source != nil {
		programs := &inventory.Programs{Context: s.reading, Source: s.source, Environment: s.ansibleEnvironment, Inert: bool(s.NoCode)}
		i.reader = &inventory.Reader{Source: s.source, Files: s.files, Earlier: s.earlier, Programs: programs}
		if s.NoCode {
			i.reader.Forbid = s.NoCode.Forbid
		}
	}
	return i
}

// once reports whether nothing has been said of a place yet. A graph may be built more than once.
func (i *inventories) once(at diag.Position) bool {
	told := i.told[at]
	i.told[at] = true
	return !told
}

// get reads the inventory that a property names, or else the project's. It is nil after an error.
func (i *inventories) get(property any, at diag.Position, playbooks string) *inventory.Inventory {
	name := inventory.Name{Playbooks: playbooks}
	value.Any(property, func(part any) bool {
		if source, isText := value.String(part); isText && source != "" {
			if ansiblecfg.IsRelative(source) && !strings.Contains(source, ",") && at.File != nil && !csar.IsLibrary(at.File.Location) {
				source = path.Join(path.Dir(at.File.Location), source)
			}
			name.Sources = append(name.Sources, source)
		}
		return false
	})
	if property != nil && (name.Sources == nil || slices.Contains(name.Sources, ".")) {
		i.refuse(at, errors.New("it must be a file or a folder below the root, or a list of them"))
		return nil
	}
	if read, isRead := i.read[name.ID()]; isRead {
		return read
	}
	if stored, isStored := i.files.Source.(*bundle.Bundle); isStored {
		i.read[name.ID()] = inventory.Stored(stored, name)
		return i.read[name.ID()]
	}
	read, err := i.reader.Read(name)
	if i.read[name.ID()] = read; err != nil {
		i.refuse(at, err)
	} else if read.Unasked != "" {
		i.Skip(at, read.Unasked, "the deployed hosts")
	}
	return read
}

func (i *inventories) refuse(at diag.Position, err error) {
	if !i.once(at) {
		return
	}
	if refusal := diag.AsError(err); refusal.Kind == diag.Refused {
		i.refusal = cmp.Or[error](i.refusal, refusal)
	}
	i.Problems.Errorf(at, "the inventory cannot be read: %v", err)
}

// members is topology.Options.Members for the Hosts type.
func (i *inventories) members(roll topology.Roll) (members []topology.Member, ok bool) {
	read := i.get(roll.Properties["inventory"], roll.Origin.Position("inventory"), ".")
	pattern, _ := value.String(roll.Properties["pattern"])
	at := roll.Origin.Position("pattern")
	if read == nil || pattern == "" {
		return nil, false
	}
	hosts, err := read.Match(pattern)
	if err != nil {
		i.refuse(at, err)
		return nil, false
	}
	if len(hosts) == 0 && !i.admitNoHosts(read, pattern, at) {
		return nil, false
	}
	origin := hostsOrigin{read, pattern, map[string]string{}}
	for _, host := range hosts {
		attributes, unfit := read.Login(host, i.files.Config())
		members, origin.unfit[host] = append(members, topology.Member{Key: host, Attributes: attributes}), unfit
	}
	i.hosts[roll.Template] = origin
	return members, true
}

// admitNoHosts tells a group that has emptied, which calls for a plan, from a pattern that is misspelt.
func (i *inventories) admitNoHosts(read *inventory.Inventory, pattern string, at diag.Position) bool {
	_, isGroup := read.Groups[pattern]
	admitted := read.WasMatched(pattern) || isGroup && !read.Missing
	switch {
	case !i.once(at):
	case admitted:
		i.Problems.Warnf(at, "no host of the inventory matches %q", pattern)
	case read.Missing:
		i.Problems.Errorf(at, "there is no inventory to find %q in", pattern).Hint("name one as inventory, here or under [defaults] in ansible.cfg")
	default:
		names := slices.Sorted(maps.Keys(read.Groups))
		i.Problems.Errorf(at, "no host of the inventory matches %q", pattern).Hint("its groups are: %s", strings.Join(names, ", ")).
			Suggest(pattern, slices.Values(append(names, read.Groups["all"]...)))
	}
	return admitted
}

// attach gives each playbook of a graph the inventory that it runs with, and takes those into the bundle.
func (i *inventories) attach(graph *topology.Graph) {
	byTemplate := map[addr.Template][]*topology.Node{}
	for _, node := range graph.Nodes {
		byTemplate[node.ID.Node.Template] = append(byTemplate[node.ID.Node.Template], node)
	}
	peers := map[[2]addr.Template][]string{}
	for _, node := range graph.Nodes {
		each := func(entity *topology.Entity) {
			for name, operation := range entity.Operations {
				origin, isOnHosts := i.hosts[operation.Host.Template]
				switch own := *operation; {
				case operation.Play.Whole:
					i.attachWhole(node, &own)
					entity.Operations[name] = &own
				case !isOnHosts:
				case operation.Kind == string(executor.Playbook):
					key := [2]addr.Template{node.ID.Node.Template, operation.Host.Template}
					if peers[key] == nil {
						peers[key] = i.peersOf(byTemplate, key[0], origin)
					}
					own.Play.Inventory, own.Play.Peers = origin.ID, peers[key]
					entity.Operations[name] = &own
				case origin.unfit[operation.Host.Key] != "" && i.once(operation.Primary.At):
					i.obstacles.Errorf(operation.Primary.At, "a script cannot be run on %s, since %s", operation.Host.Key, origin.unfit[operation.Host.Key]).Hint("use a playbook")
				default:
					own.Play.Inventory = origin.ID
					entity.Operations[name] = &own
				}
			}
		}
		each(&node.Entity)
		for _, relationship := range node.Relationships {
			each(&relationship.Entity)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(i.read)) {
		if i.read[id] != nil {
			i.read[id].Keep()
		}
	}
}

func (i *inventories) attachWhole(node *topology.Node, operation *topology.Operation) {
	property, playbooks := node.Properties["inventory"], "."
	if !property.IsConstant() {
		return // which has been refused, unless the inputs are unknown
	}
	if location := operation.Primary.Location; !csar.IsLibrary(location) {
		playbooks = path.Dir(location)
	}
	if read := i.get(property.Value, node.Origin.Position("inventory"), playbooks); read != nil {
		operation.Play.Inventory = read.ID
	}
}

// peersOf lists the patterns of the hosts that a template's nodes are on or need, however indirectly.
func (i *inventories) peersOf(byTemplate map[addr.Template][]*topology.Node, template addr.Template, own hostsOrigin) []string {
	patterns, seen := []string{own.pattern}, map[addr.Template]bool{template: true}
	for queue := []addr.Template{template}; len(queue) > 0; queue = queue[1:] {
		if origin, isHosts := i.hosts[queue[0]]; isHosts && origin.ID == own.ID {
			patterns = append(patterns, origin.pattern)
		}
		visit := func(need addr.Instance) {
			if !seen[need.Template] {
				queue, seen[need.Template] = append(queue, need.Template), true
			}
		}
		for _, node := range byTemplate[queue[0]] {
			for _, relationship := range node.Relationships {
				visit(relationship.ID.Target)
			}
			for _, need := range node.After {
				visit(need)
			}
			for _, operation := range node.Operations {
				if operation.Play.Whole {
					_, _ = own.Match("all") // a group is matched without Ansible
					patterns = append(patterns, "all")
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns)))
}

func (i *inventories) close() {
	if i.reader != nil {
		i.reader.Programs.Close()
	}
}
