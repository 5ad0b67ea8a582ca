package xmlconvert

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"opera/parser"
	"opera/parser/csar"
	"opera/parser/yamldoc"
)

const guestbook = "../../testdata/xml-csar"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inDefinitions(body string) string {
	return `<Definitions targetNamespace="urn:t" xmlns="http://docs.oasis-open.org/tosca/ns/2011/12" xmlns:t="urn:t"
  xmlns:base="http://docs.oasis-open.org/tosca/ns/2011/12/ToscaBaseTypes">` + body + `</Definitions>`
}

func inService(topology string) string {
	return `<ServiceTemplate id="s"><TopologyTemplate>` + topology + `</TopologyTemplate></ServiceTemplate>`
}

func folderOf(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// A result is a conversion that the parser has found valid by the standard.
type result struct {
	*testing.T
	Report
	dir string
}

func converted(t *testing.T, source string) result {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new")
	report, err := Convert(source, dir)
	check(t, err)
	files, err := csar.Open(dir, csar.Options{Standard: true})
	check(t, err)
	defer files.Close()
	_, problems := parser.Parse(files, files.Entry, parser.Options{Standard: true})
	check(t, problems.Err())
	return result{t, report, dir}
}

func convertedText(t *testing.T, body string) result {
	t.Helper()
	return converted(t, filepath.Join(folderOf(t, map[string]string{"s.xml": inDefinitions(body)}), "s.xml"))
}

// want checks the value at a path of keys in a written file, given on one line.
func (r result) want(file, path, want string) {
	r.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, file))
	check(r, err)
	node, _ := yamldoc.Read(file, bytes.NewReader(data))
	for key := range strings.SplitSeq(path, " ") {
		node = node.Get(key)
	}
	if got := oneLine(node); got != want {
		r.Errorf("%s is\n  %s, want\n  %s", path, got, want)
	}
}

func (r result) wantNode(path, want string) {
	r.Helper()
	r.want(serviceFile, "topology_template node_templates "+path, want)
}

func oneLine(node *yamldoc.Node) string {
	var parts []string
	for item := range node.Items() {
		parts = append(parts, oneLine(item))
	}
	for key, value := range node.Entries() {
		parts = append(parts, key.Text+": "+oneLine(value))
	}
	switch {
	case node == nil:
		return "absent"
	case node.Is(yamldoc.List):
		return "[" + strings.Join(parts, ", ") + "]"
	case node.Is(yamldoc.Map):
		return "{" + strings.Join(parts, ", ") + "}"
	case node.Quoted:
		return `"` + node.Text + `"`
	}
	return node.Text
}

func (r result) wantNotes(parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !slices.ContainsFunc(r.Notes, func(note Note) bool { return strings.Contains(note.Text, part) && note.Line > 0 }) {
			r.Errorf("no note says %q among %v", part, r.Notes)
		}
	}
}

func TestGuestbook(t *testing.T) {
	r := converted(t, guestbook)
	r.want(serviceFile, "topology_template inputs", "{parent: {type: string}}")
	r.wantNode("page metadata", `{displayName: Front page, x: "100", y: "80"}`)
	r.wantNode("page requirements", "[{host: {node: folder, capability: hosting}}, "+
		"{connects_to: {node: store, capability: connection, relationship: con_ConnectsTo_0}}]")
	r.wantNode("store interfaces Standard operations create inputs", "{Path: {get_attribute: [folder, Path]}, DAs: seed,./seed.txt;}")
	r.want(serviceFile, "topology_template relationship_templates con_ConnectsTo_0 interfaces Configure operations add_target inputs",
		"{SOURCE_Path: {get_attribute: [folder, Path]}, FileName: {get_attribute: [store, FileName]}, Lines: {get_attribute: [page, Lines]}}")
	r.want(serviceFile, "topology_template outputs Page value", "{concat: [{get_attribute: [folder, Path]}, /page.txt]}")
	r.want(typesFile, "node_types Page properties Lines", "{type: integer, required: false, default: 2}")
	r.want(typesFile, "node_types Folder interfaces Standard operations create outputs", "{Path: [SELF, Path]}")
	r.wantNotes(`Plan "build"`, "is a WAR", `no machine hosts NodeTemplate "page"`)
	if len(r.Notes) != 5 || !slices.Contains(r.Files, "files/FolderInstall/make folder.sh") {
		t.Errorf("got the notes %v and the files %v", r.Notes, r.Files)
	}
}

func TestEntryFileOfACSARGivesTheSame(t *testing.T) {
	if whole, entry := converted(t, guestbook), converted(t, guestbook+"/Definitions/guestbook.tosca"); !slices.Equal(whole.Files, entry.Files) {
		t.Errorf("got %v and %v", whole.Files, entry.Files)
	}
}

func TestServiceInARepository(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"servicetemplates/urn%3At/s/ServiceTemplate.tosca":     inDefinitions(inService(`<NodeTemplate id="app" type="t:App"/>`)),
		"servicetemplates/urn%3At/other/ServiceTemplate.tosca": inDefinitions(`<ServiceTemplate id="other"/>`),
		"nodetypes/urn%3At/App/NodeType.tosca":                 inDefinitions(`<NodeType name="App"/>`),
		"nodetypes/urn%3At/Unused/NodeType.tosca":              inDefinitions(`<NodeType name="Unused"/>`),
		"nodetypes/urn%3At/Broken/NodeType.tosca":              "<Definitions>",
		"nodetypeimplementations/urn%3At/I/NodeTypeImplementation.tosca": inDefinitions(`<NodeTypeImplementation name="I" nodeType="t:App">
			<ImplementationArtifacts>
			<ImplementationArtifact interfaceName="lifecycle" operationName="install" artifactRef="t:Install"/>
			<ImplementationArtifact interfaceName="lifecycle" operationName="uninstall" artifactRef="t:Gone"/>
			</ImplementationArtifacts></NodeTypeImplementation>`),
		"artifacttemplates/urn%3At/Install/ArtifactTemplate.tosca": inDefinitions(`<ArtifactTemplate id="Install" type="base:ScriptArtifact"/>`),
		"artifacttemplates/urn%3At/Install/files/install.sh":       "true",
		"artifacttemplates/urn%3At/Gone/ArtifactTemplate.tosca": inDefinitions(`<ArtifactTemplate id="Gone" type="base:ScriptArtifact"><ArtifactReferences>
			<ArtifactReference reference="artifacttemplates/urn%253At/Gone/files/gone.sh"/></ArtifactReferences></ArtifactTemplate>`),
	})
	for _, source := range []string{"servicetemplates/urn%3At/s", "servicetemplates/urn%3At/s/ServiceTemplate.tosca"} {
		r := converted(t, filepath.Join(dir, source))
		r.want(typesFile, "node_types App interfaces Standard operations",
			"{create: {implementation: files/Install/install.sh}, delete: {implementation: files/Gone/gone.sh}}")
		r.want(typesFile, "node_types Unused", "absent")
		r.wantNotes("gone.sh is not in the source; put it at files/Gone/gone.sh", "Broken/NodeType.tosca is not TOSCA 1.0 XML")
	}
	if _, err := Convert(dir, t.TempDir()); err == nil || !strings.Contains(err.Error(), "holds 2 services") {
		t.Errorf("the whole repository gives %v", err)
	}
}

func TestValuesAndTheirTypes(t *testing.T) {
	r := convertedText(t, `<NodeType name="Parent"><PropertiesDefinition>
		<properties><key>Port</key><type>xsd:integer</type></properties>
		<properties><key>Size</key><type>xsd:integer</type><defaultValue>1</defaultValue></properties>
		<properties><key>Debug</key><type>xsd:boolean</type></properties>
		</PropertiesDefinition></NodeType>
		<NodeType name="Compute"><DerivedFrom typeRef="t:Parent"/></NodeType>`+inService(`
		<NodeTemplate id="a" type="t:Compute" minInstances="2" maxInstances="3"><Properties><P><Port>get_input:port</Port><Size>large</Size>
		<Debug>true</Debug><Version>1.10</Version><Users><User>x</User><User>z</User></Users><Empty/></P></Properties></NodeTemplate>
		<NodeTemplate id="b" type="t:Parent"><Properties><P><Port>get_property: a Port</Port></P></Properties></NodeTemplate>`))
	r.wantNode("a properties", `{Port: {get_input: port}, Size: large, Debug: true, Version: "1.10", Users: {User: [x, z]}}`)
	r.wantNode("a capabilities scalable properties", "{min_instances: 2, max_instances: 3, default_instances: 2}")
	r.wantNode("b properties", "{Port: {get_attribute: [a, Port]}}")
	r.want(serviceFile, "topology_template inputs", "{port: {type: integer}}")
	r.want(typesFile, "node_types Parent properties Size", `{type: string, required: false, default: "1"}`)
	r.want(typesFile, "node_types Compute derived_from", "Parent")
	r.wantNotes("Size does not hold a valid integer")
}

func TestNothingIsDroppedSilently(t *testing.T) {
	r := convertedText(t, `<NodeType name="A"><DerivedFrom typeRef="t:A"/><InstanceStates><InstanceState state="warm"/></InstanceStates></NodeType>
		<NodeType name="Spare"/>
		<ServiceTemplate id="s" substitutableNodeType="t:Spare"><TopologyTemplate>
		<NodeTemplate id="a" type="t:A"><PropertyConstraints><PropertyConstraint property="x"/></PropertyConstraints>
		<Requirements><Requirement id="open" type="t:R"/></Requirements></NodeTemplate>
		<RelationshipTemplate id="r" type="base:HostedOn"><SourceElement ref="a"/><TargetElement ref="nobody"/></RelationshipTemplate>
		</TopologyTemplate></ServiceTemplate>`)
	r.wantNotes("InstanceStates has no equivalent", "PropertyConstraints has no equivalent", "substitutableNodeType", "derives from itself",
		`does not use them: NodeType "Spare"`, `no relationship starts at Requirement "open"`, `joins "a" and "nobody"`)
}

func TestEncodings(t *testing.T) {
	body := inDefinitions(inService(`<NodeTemplate id="a" name="café" type="t:A"/>`))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + body)
	check(t, err)
	latin1 := `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.ReplaceAll(body, "é", "\xe9")
	for _, text := range []string{"\ufeff" + body, utf16, latin1} {
		converted(t, folderOf(t, map[string]string{"s.tosca": text})).wantNode("a metadata displayName", "café")
	}
}

func TestExistingFilesAreKept(t *testing.T) {
	dir := folderOf(t, map[string]string{typesFile: "mine"})
	_, err := Convert(guestbook, dir)
	entries, _ := os.ReadDir(dir)
	text, _ := os.ReadFile(filepath.Join(dir, typesFile))
	if err == nil || !strings.Contains(err.Error(), "exists already") || len(entries) != 1 || string(text) != "mine" {
		t.Errorf("got %v, with %d files and the text %q", err, len(entries), text)
	}
}

func TestFilesOutsideTheSourceAreNotCopied(t *testing.T) {
	dir := folderOf(t, map[string]string{"outside.txt": "", "in/s.xml": inDefinitions(`<ArtifactTemplate id="../.." type="t:T">
		<ArtifactReferences><ArtifactReference reference="../outside.txt"/></ArtifactReferences></ArtifactTemplate>` + inService(`
		<NodeTemplate id="a" type="t:A"><DeploymentArtifacts><DeploymentArtifact name="d" artifactRef="t:../.."/></DeploymentArtifacts></NodeTemplate>`))})
	r := converted(t, filepath.Join(dir, "in/s.xml"))
	r.wantNotes("outside.txt is not in the source")
	r.wantNode("a artifacts d file", "files/_../outside.txt")
}

func TestYAMLNeedsNoConversion(t *testing.T) {
	if _, err := Convert(converted(t, guestbook).dir, t.TempDir()); err == nil || !strings.Contains(err.Error(), "is YAML already") {
		t.Errorf("got the error %v", err)
	}
}

func TestBadXMLIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"holds no XML":          "tosca_definitions_version: tosca_2_0\n",
		"starts with <html>":    "<html/>",
		"syntax error on line":  "<Definitions>\n<a></b>",
		"invalid character":     `<!DOCTYPE d [<!ENTITY e "text">]><Definitions>&e;</Definitions>`,
		"100 levels of nesting": strings.Repeat("<a>", 1000),
		"1000000 elements":      inDefinitions(strings.Repeat("<a/>", maxElements)),
		"an id of its own":      inDefinitions(inService(`<NodeTemplate id="a"/><NodeTemplate id="a"/>`)),
	} {
		_, err := Convert(filepath.Join(folderOf(t, map[string]string{"s.xml": text}), "s.xml"), t.TempDir())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func FuzzConvert(f *testing.F) {
	service, err := os.ReadFile(guestbook + "/Definitions/guestbook.tosca")
	check(f, err)
	types, err := os.ReadFile(guestbook + "/Definitions/types.tosca")
	check(f, err)
	f.Add(string(service), string(types))
	f.Fuzz(func(t *testing.T, service, types string) {
		report, err := Convert(folderOf(t, map[string]string{"service.tosca": service, "types.tosca": types}), t.TempDir())
		if err == nil && slices.ContainsFunc(report.Files, func(name string) bool { return !filepath.IsLocal(name) }) {
			t.Errorf("wrote outside the folder: %v", report.Files)
		}
	})
}
