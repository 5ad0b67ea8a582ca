package parser

import (
	"slices"
	"strings"

	"opera/parser/yamldoc"
)

// maxDerivation bounds a chain of types, since each holds all that it inherits.
const maxDerivation = 2000

// A stage says how much of a type has been read.
type stage uint8

const (
	declared stage = iota
	linking
	linked // Parent is set
	shaping
	shaped // a data type's Primitive and Schema are set
	completing
	completed
)

// resolution is the part of a Type that only the parser uses.
type resolution struct {
	role, formerRole Role
	unit             *unit
	name, body       *yamldoc.Node
	stage            stage
	depth            int
	// broken marks a type that lacks parts for a reported error. Its templates
	// are left out, so that they cause no more.
	broken bool
	used   bool   // a template is of this type, or of one derived from it
	scale  *scale // of a scalar type that a file defines
}

var typeGrammars = [kindCount]grammar{
	DataKind: {"a data type", "derived_from version properties key_schema entry_schema", "constraints type",
		"validation data_type units canonical_unit prefixes"},
	ArtifactKind: {"an artifact type", "derived_from version properties mime_type file_ext", "", ""},
	CapabilityKind: {"a capability type", "derived_from version properties attributes", "valid_source_types",
		"valid_source_node_types valid_relationship_types"},
	InterfaceKind: {"an interface type", "derived_from version inputs operations notifications", "", ""},
	RelationshipKind: {"a relationship type", "derived_from version properties attributes interfaces", "valid_target_types workflows",
		"valid_capability_types valid_target_node_types valid_source_node_types"},
	NodeKind:   {"a node type", "derived_from version properties attributes capabilities requirements interfaces artifacts", "workflows", ""},
	GroupKind:  {"a group type", "derived_from version properties attributes members", "targets capabilities requirements interfaces", ""},
	PolicyKind: {"a policy type", "derived_from version properties targets triggers", "", ""},
}

func (u *unit) newType(kind Kind, name, body *yamldoc.Node) *Type {
	u.grow(partsPerType, name.Position)
	t := &Type{Header: Header{Name: name.Text, Position: name.Position}, Kind: kind}
	t.unit, t.name, t.body = u, name, body
	u.assignRole(t)
	return t
}

// resolve completes every type that the files define, and the normative ones
// that these refer to.
func (p *parser) resolve() {
	for _, u := range p.units {
		// These were worked out before all imports were known.
		u.found, u.distances = nil, nil
		clear(u.sorted)
	}
	p.reportDuplicates()
	for _, t := range p.types {
		t.link()
	}
	p.runPending()
}

func (p *parser) later(work func()) { p.pending = append(p.pending, work) }

func (p *parser) runPending() {
	for len(p.pending) > 0 {
		work := p.pending[0]
		p.pending = p.pending[1:]
		work()
	}
}

// link finds a type's ancestors, and has it completed later.
func (t *Type) link() *Type {
	if t == nil || t.stage != declared {
		return t
	}
	t.stage = linking
	u := t.unit
	u.linking = append(u.linking, t)
	if len(u.linking) > maxDerivation+1 {
		u.tooManyAncestors(u.linking[0])
		panic(overLimit{})
	}
	parent, named := u.parentOf(t)
	switch {
	case parent == nil:
		t.broken = named != nil
	case parent.stage == linking:
		u.reportDerivationCycle(parent, named)
		t.broken = true
	case parent.depth == maxDerivation:
		u.tooManyAncestors(t)
		t.broken = true
	default:
		t.Parent, t.depth = parent, parent.depth+1
	}
	u.linking = u.linking[:len(u.linking)-1]
	t.stage = linked
	u.later(func() { t.complete() })
	return t
}

func (u *unit) tooManyAncestors(t *Type) {
	u.errorf(t.Position, "%q has more ancestors than the limit of %d", t.Name, maxDerivation).Hint("derive it from a type nearer the root")
}

func (u *unit) parentOf(t *Type) (parent *Type, named *yamldoc.Node) {
	named = t.body.Get("derived_from")
	if named == nil && t.Kind == DataKind && u.legacy() {
		named = t.body.Get("type") // as the 1.x texts write it in places
	}
	switch {
	case named != nil && (!named.Is(yamldoc.Null) || u.pedantic()):
		return u.typeNamed(named, t.Kind), named
	case u.version == tosca2 || t.Kind == DataKind || strings.HasSuffix(string(t.role), " Root"):
		return nil, nil
	}
	// In TOSCA 1.x every type derives from the root type of its kind.
	if root := u.normativeNames(u.version)[symbol{t.Kind, "Root"}]; root != nil {
		return root.item.(*Type).link(), nil
	}
	return nil, nil
}

func (u *unit) reportDerivationCycle(first *Type, named *yamldoc.Node) {
	names := namesIn(u.linking[slices.Index(u.linking, first):])
	u.errorf(named.Position, "%q derives from itself: %s", first.Name, cyclePath(names)).Hint("change one derived_from")
}

// complete fills in a linked type's fields and returns it. A data type may stay
// incomplete for now, if a default of its own kind is being read.
func (t *Type) complete() *Type {
	if t == nil || t.stage != linked && t.stage != shaped {
		return t
	}
	if t.Parent != nil && t.Parent.complete().stage != completed {
		return t
	}
	t.shape()
	t.stage = completing
	r := t.unit.about(t.Kind)
	t.inherit()
	settings := ""
	if t.Kind == NodeKind {
		settings = typeSettings
	}
	t.Header = r.headerWith(settings, t.name, t.body, Header{})
	if r.typeFields(t) {
		r.readType(t, t.body)
	} else {
		t.broken = true
	}
	t.stage = completed
	r.onTime(t.Position)
	return t
}

// inherit gives t all that its parent has, but for the Header and Schema.
func (t *Type) inherit() {
	if t.Parent == nil {
		return
	}
	own := *t
	*t = *t.Parent
	t.Header, t.Parent, t.resolution = own.Header, own.Parent, own.resolution
	t.Primitive, t.Units, t.Schema = own.Primitive, own.Units, own.Schema
	t.broken = t.broken || t.Parent.broken
}

// refined returns a copy of t that derives from it, to be refined in one place.
func (t *Type) refined() *Type {
	copied := *t
	copied.Parent, copied.role, copied.formerRole = t, "", ""
	return &copied
}

func (r reader) typeFields(t *Type) bool {
	if t.Kind == InterfaceKind {
		return r.interfaceFields(t.name, t.body, typeGrammars[InterfaceKind])
	}
	return r.fields(t.name, t.body, typeGrammars[t.Kind])
}

func (r reader) readType(t *Type, body *yamldoc.Node) {
	if n := body.Get("version"); n != nil {
		r.typeVersion(n)
	}
	t.Properties = r.definitions(body, "properties", t.Properties, propertyUse)
	t.Attributes = r.definitions(body, "attributes", t.Attributes, attributeUse)
	switch t.Kind {
	case DataKind:
		r.checkDataType(t, body)
	case ArtifactKind:
		r.readArtifactType(t, body)
	case CapabilityKind:
		r.readValidSources(t, body)
	case InterfaceKind:
		r.readInterfaceType(t, body)
	case RelationshipKind:
		r.readRelationshipType(t, body)
	case NodeKind:
		r.readNodeType(t, body)
	case GroupKind:
		if r.legacy() {
			t.Members = r.narrowed(body, "members", t.Members, NodeKind, GroupKind)
		} else {
			t.Members = r.narrowed(body, "members", t.Members, NodeKind)
		}
		t.Members = r.narrowed(body, "targets", t.Members, NodeKind)
		r.readNodeType(t, body)
	case PolicyKind:
		t.Members = r.narrowed(body, "targets", t.Members, NodeKind, GroupKind)
		t.Triggers = r.triggers(body, t.Triggers)
	}
}

// typeVersion checks a type's version, which nothing else uses. Winery writes
// its own kind of version there.
func (r reader) typeVersion(n *yamldoc.Node) {
	if r.strict() {
		r.value(n, primitiveSchema("version"), subject{noun: "the type's version"})
	}
}

// narrowed reads the list of types at key, which may only narrow the inherited one.
func (r reader) narrowed(body *yamldoc.Node, key string, inherited []*Type, kinds ...Kind) []*Type {
	var types []*Type
	for _, name := range r.names(body, key) {
		if r.lenient() && !r.missingImport && !slices.ContainsFunc(kinds, func(kind Kind) bool { return r.findType(kind, name.Text) != nil }) {
			r.advisef(slipAbsentType, name.Position, "there is no %s type %q, so nothing can be of it", kinds[0], name.Text).
				Hint("remove it from %s, or import the file that defines it", key).Suggest(name.Text, r.namesOf(kinds[0]))
			continue
		}
		t := r.typeNamed(name, kinds...)
		if t == nil {
			return nil
		}
		r.onTime(name.Position)
		if !t.DerivesFromAny(inherited) && !t.broken {
			r.refinementf(name.Position, "%q is not among the inherited %s", t.Name, key).Hint("name a type derived from %s", typeNames(inherited))
		}
		types = append(types, t)
	}
	if types == nil {
		return inherited
	}
	return types
}

func typeNames(types []*Type) string { return strings.Join(namesIn(types), " or ") }

// checkRefines reports a type that does not derive from the one that it refines.
func (r reader) checkRefines(named *yamldoc.Node, t, inherited *Type) bool {
	if t == nil || t.broken || t.DerivesFrom(inherited) || inherited.Primitive == Any {
		return true
	}
	r.refinementf(named.Position, "%q does not derive from the inherited type %q", t.Name, inherited.Name).
		Hint("a refinement may only narrow a type")
	return false
}
