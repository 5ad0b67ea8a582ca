package parser

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"opera/parser/csar"
	"opera/parser/yamldoc"
)

const operationHosts = "SELF HOST SOURCE TARGET ORCHESTRATOR"

var (
	artifactGrammar = grammar{"an artifact",
		"type file repository artifact_version version checksum checksum_algorithm properties", "deploy_path", ""}
	implementationGrammar = grammar{"an implementation", "primary dependencies timeout", "operation_host", ""}
)

func (r reader) readArtifactType(t *Type, body *yamldoc.Node) {
	t.MIMEType = cmp.Or(r.text(body, "mime_type"), t.MIMEType)
	if names := r.names(body, "file_ext"); names != nil {
		t.Extensions = nil
		for _, name := range names {
			t.Extensions = append(t.Extensions, strings.TrimPrefix(name.Text, "."))
		}
	}
}

func (r reader) artifacts(parent *yamldoc.Node, inherited Table[*Artifact]) Table[*Artifact] {
	if parent.Get("artifacts") == nil {
		return inherited
	}
	all := cloned(r, inherited)
	for name, body := range r.section(parent, "artifacts") {
		if body.IsScalar() && !r.pedantic() {
			a := r.bareArtifact(body)
			a.Header = r.headerOf(name, nil, Header{})
			all.set(name.Text, a)
		} else if a := r.artifact(name, body, inherited.Get(name.Text)); a != nil {
			all.set(name.Text, a)
		}
	}
	return all
}

func (r reader) bareArtifact(file *yamldoc.Node) *Artifact {
	a := &Artifact{Header: Header{Position: file.Position}, File: r.file(file, nil)}
	a.Language = languageOf(a)
	return a
}

// artifact reads an artifact definition. In TOSCA 1.x one without a file
// amends the one that it inherits.
func (r reader) artifact(name, body *yamldoc.Node, inherited *Artifact) *Artifact {
	if !r.fields(name, body, artifactGrammar) {
		return nil
	}
	var a Artifact
	file := body.Get("file")
	if inherited != nil && r.legacy() && file == nil {
		a = *inherited
	} else if !r.isName(r.require(name, body, "file")) {
		return nil
	}
	a.Header = r.headerOf(name, body, a.Header)
	if named := body.Get("type"); named != nil {
		a.Type = r.typeNamed(named, ArtifactKind).complete()
	} else if r.pedantic() {
		r.require(name, body, "type")
	}
	if file != nil {
		a.Repository = r.repository(body.Get("repository"))
		a.File, a.External = File{file.Text, file.Position}, isImageName(file.Text, a.Type)
		if !a.External {
			a.File = r.file(file, a.Repository)
		}
	}
	a.Language = languageOf(&a)
	a.DeployPath = cmp.Or(r.text(body, "deploy_path"), a.DeployPath)
	a.Version = cmp.Or(r.text(body, "artifact_version"), r.text(body, "version"), a.Version)
	a.Checksum = cmp.Or(r.text(body, "checksum"), a.Checksum)
	a.ChecksumAlgorithm = cmp.Or(r.text(body, "checksum_algorithm"), a.ChecksumAlgorithm)
	if a.Checksum != "" && a.ChecksumAlgorithm == "" && r.strict() {
		r.require(name, body, "checksum_algorithm")
	}
	if a.Type != nil && !a.Type.broken {
		r.onTime(name.Position)
		e := Entity{Header: a.Header, Type: a.Type}
		e.Properties = overlaid(a.Properties, r.assignments(body, "properties", a.Type), Table[*Expr]{})
		r.checkRequired(&e, func() string { return "the artifact " + describe(name) })
		a.Properties = e.Properties
	}
	return &a
}

func (r reader) file(reference *yamldoc.Node, repository *Repository) File {
	location, err := r.locate(reference.Text, repository)
	if err != nil && !r.strict() {
		r.errorf(reference.Position, "%v", err)
	}
	return File{Location: location, Position: reference.Position}
}

// isImageName tells the name of an image in a registry, such as nginx:1.25, from
// the path of an image file.
func isImageName(file string, t *Type) bool {
	if strings.HasPrefix(file, "docker://") {
		return true
	}
	isImage := t.Is("artifact Deployment.Image") || t != nil && strings.Contains(strings.ToLower(t.Name), "docker")
	return isImage && !csar.IsURL(file) && !strings.HasPrefix(file, "/") && (path.Ext(file) == "" || strings.Contains(file, ":"))
}

// languageOf goes by the file's extension first, since no artifact type is
// standard for playbooks.
func languageOf(a *Artifact) Language {
	file, _, _ := strings.Cut(a.File.Location, "?")
	hints := []string{strings.TrimPrefix(path.Ext(file), ".")}
	for t := a.Type; t != nil; t = t.Parent {
		hints = append(append(hints, t.Extensions...), t.Name[strings.LastIndex(t.Name, ".")+1:])
	}
	for _, hint := range hints {
		switch strings.ToLower(hint) {
		case "yaml", "yml", "ansible", "playbook":
			return Playbook
		case "sh", "bash":
			return Shell
		case "py", "python":
			return Python
		}
	}
	return OtherLanguage
}

// implementation reads what an operation runs. One that names no primary only
// amends the inherited one.
func (r reader) implementation(key, body *yamldoc.Node, inherited *Implementation) *Implementation {
	i := &Implementation{Position: body.Position, names: []string{""}}
	if body.IsScalar() {
		i.Primary, i.names[0] = r.implementingArtifact(key, body)
		return i
	}
	if !r.fields(key, body, implementationGrammar) || body.Is(yamldoc.Null) {
		return inherited
	}
	if key, n := body.Entry("primary"); n != nil {
		i.Primary, i.names[0] = r.implementingArtifact(key, n)
	} else if inherited != nil {
		i.Primary, i.names[0] = inherited.Primary, inherited.names[0]
	}
	dependencies := r.list(body, "dependencies")
	for n := range dependencies {
		if a, name := r.implementingArtifact(&dependencies[n], &dependencies[n]); a != nil {
			i.Dependencies, i.names = append(i.Dependencies, a), append(i.names, name)
		}
	}
	if n := body.Get("timeout"); n != nil {
		seconds, ok := r.count(n)
		if !ok || seconds > math.MaxInt32 {
			r.errorf(n.Position, "the timeout must be a whole number of seconds").Hint("write 0 for no limit")
			seconds = 0
		}
		i.Timeout = time.Duration(seconds) * time.Second
	}
	i.Host = r.operationHost(body.Get("operation_host"))
	return i
}

func (r reader) operationHost(n *yamldoc.Node) string {
	switch r.self {
	case RelationshipKind:
		return r.choice(n, "host for a relationship's operation", "SOURCE TARGET ORCHESTRATOR")
	case NodeKind:
		return r.choice(n, "host for a node's operation", "SELF HOST ORCHESTRATOR")
	}
	return r.choice(n, "host for an operation", operationHosts)
}

// implementingArtifact reads an artifact written in place, or a name that
// stands for a file unless bindArtifacts finds an artifact by it.
func (r reader) implementingArtifact(key, n *yamldoc.Node) (a *Artifact, name string) {
	if n.Is(yamldoc.Map) && n.Len() == 1 && n.Children[1].Is(yamldoc.Map) && r.legacy() {
		key, n = &n.Children[0], &n.Children[1]
	}
	if n.Is(yamldoc.Map) {
		a = r.artifact(key, n, nil)
	} else if r.isName(n) {
		a, name = r.bareArtifact(n), n.Text
	}
	if a == nil || a.File.Location == "" {
		return nil, ""
	}
	a.Name = ""
	return a, name
}

// bindArtifacts points each implementation that names an artifact to it.
func bindArtifacts(interfaces Table[*Interface], artifacts Table[*Artifact]) Table[*Interface] {
	if artifacts.Len() == 0 {
		return interfaces
	}
	bind := func(o *Operation) *Operation {
		if bound := o.Implementation.boundTo(artifacts); bound != o.Implementation {
			copied := *o
			copied.Implementation = bound
			return &copied
		}
		return o
	}
	return mapped(interfaces, func(i *Interface) *Interface {
		copied := *i
		copied.Operations, copied.Notifications = mapped(i.Operations, bind), mapped(i.Notifications, bind)
		return &copied
	})
}

func (i *Implementation) boundTo(artifacts Table[*Artifact]) *Implementation {
	if i == nil || !slices.ContainsFunc(i.names, artifacts.Has) {
		return i
	}
	bound := *i
	bound.Primary = cmp.Or(artifacts.Get(i.names[0]), i.Primary)
	bound.Dependencies = slices.Clone(i.Dependencies)
	for n, name := range i.names[1:] {
		bound.Dependencies[n] = cmp.Or(artifacts.Get(name), i.Dependencies[n])
	}
	return &bound
}
