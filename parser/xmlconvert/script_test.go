package xmlconvert

import (
	"path/filepath"
	"testing"
)

const scriptTemplate = `<ArtifactTemplate id="Run" type="base:ScriptArtifact">
	<ArtifactReferences><ArtifactReference reference="run.sh"/></ArtifactReferences></ArtifactTemplate>`

func TestMachinesAndRelationshipTypes(t *testing.T) {
	r := convertedText(t, scriptTemplate+`
		<NodeType name="Thing"><PropertiesDefinition><properties><key>VMIP</key></properties></PropertiesDefinition></NodeType>
		<NodeType name="VM"><DerivedFrom typeRef="t:Thing"/>
		<Interfaces><Interface name="OperatingSystemInterface"><Operation name="runScript"/></Interface></Interfaces></NodeType>
		<RelationshipType name="Mounts"><SourceInterfaces><Interface name="wiring"><Operation name="connectTo"><InputParameters>
		<InputParameter name="IP" required="yes"/><InputParameter name="Key" required="yes"/><InputParameter name="Hint" required="no"/>
		</InputParameters></Operation></Interface></SourceInterfaces></RelationshipType>
		<RelationshipTypeImplementation name="I" relationshipType="t:Mounts"><ImplementationArtifacts>
		<ImplementationArtifact interfaceName="wiring" artifactRef="t:Run"/></ImplementationArtifacts></RelationshipTypeImplementation>`+inService(`
		<NodeTemplate id="vm" type="t:VM"><Capabilities><Capability id="offer" name="host" type="t:Room"/></Capabilities></NodeTemplate>
		<NodeTemplate id="app" type="t:Unknown"><Requirements><Requirement id="need" name="host" type="t:Place"/></Requirements></NodeTemplate>
		<RelationshipTemplate id="r1" type="t:deployedOn"><SourceElement ref="need"/><TargetElement ref="offer"/></RelationshipTemplate>
		<RelationshipTemplate id="r2" type="t:Mounts"><SourceElement ref="app"/><TargetElement ref="vm"/></RelationshipTemplate>`))
	r.want(typesFile, "node_types VM derived_from", baseMachine)
	r.wantNode("vm attributes", "{public_address: {get_attribute: [SELF, VMIP]}}")
	r.wantNode("app requirements", "[{host: {node: vm, capability: hosting}}, {dependency: {node: vm, capability: feature, relationship: r2}}]")
	r.want(serviceFile, "topology_template relationship_templates r2 interfaces Configure operations add_target inputs",
		"{IP: {get_attribute: [vm, VMIP]}, Key: {get_input: Key}}")
	r.wantNotes(`NodeType "Unknown" is not in the source`, `no property feeds the parameter "Key"`, `"vm" is a machine`)
}

func TestEachOperationOfAnInterfacesArtifactRunsItsOwnScript(t *testing.T) {
	dir := folderOf(t, map[string]string{"all/install.sh": "", "all/uninstall.sh": "", "s.xml": inDefinitions(`
		<NodeType name="A"><Interfaces><Interface name="lifecycle"><Operation name="install"/><Operation name="uninstall"/></Interface></Interfaces></NodeType>
		<NodeTypeImplementation name="I" nodeType="t:A"><ImplementationArtifacts>
		<ImplementationArtifact interfaceName="lifecycle" artifactType="base:ScriptArtifact" artifactRef="t:all"/>
		</ImplementationArtifacts></NodeTypeImplementation>
		<ArtifactTemplate id="all" type="base:ScriptArtifact"><ArtifactReferences><ArtifactReference reference="all"/></ArtifactReferences></ArtifactTemplate>
		` + inService(`<NodeTemplate id="a" type="t:A"/>`))})
	r := converted(t, filepath.Join(dir, "s.xml"))
	const operations = "node_types A interfaces Standard operations "
	r.want("types.yaml", operations+"create implementation primary", "files/all/install.sh")
	r.want("types.yaml", operations+"delete implementation primary", "files/all/uninstall.sh")
}

func TestAMachineThatAScriptMakesHasNoDouble(t *testing.T) {
	r := convertedText(t, scriptTemplate+`
		<NodeType name="Cloud"><Interfaces><Interface name="CloudProviderInterface"><Operation name="createVM"/></Interface></Interfaces></NodeType>
		<NodeTypeImplementation name="C" nodeType="t:Cloud"><ImplementationArtifacts><ImplementationArtifact artifactRef="t:Run"/>
		</ImplementationArtifacts></NodeTypeImplementation>
		<NodeType name="VM"><DerivedFrom xmlns:o="http://opentosca.org/nodetypes" typeRef="o:Ubuntu-VM_22.04-w1"/>
		<Interfaces><Interface name="lifecycle"><Operation name="install">
		<OutputParameters><OutputParameter name="VMIP"/></OutputParameters></Operation></Interface></Interfaces></NodeType>
		<NodeTypeImplementation name="V" nodeType="t:VM"><ImplementationArtifacts><ImplementationArtifact artifactRef="t:Run"/>
		</ImplementationArtifacts></NodeTypeImplementation>`+inService(`
		<NodeTemplate id="cloud" type="t:Cloud"/><NodeTemplate id="vm" type="t:VM"/>
		<RelationshipTemplate id="r" type="base:HostedOn"><SourceElement ref="vm"/><TargetElement ref="cloud"/></RelationshipTemplate>`))
	r.wantNode("vm attributes", "{public_address: {get_attribute: [SELF, VMIP]}}")
	r.wantNode("vm_login", "absent")
	r.wantNotes(`OpenTOSCA runs createVM of cloud for NodeTemplate "vm"`)
}

func TestAScriptThatConnectsOutwardsIsNotRunForThoseWhoConnectIn(t *testing.T) {
	r := convertedText(t, scriptTemplate+`
		<NodeType name="Tier"><Interfaces><Interface name="connections"><Operation name="connectTo"/></Interface></Interfaces></NodeType>
		<NodeTypeImplementation name="I" nodeType="t:Tier"><ImplementationArtifacts><ImplementationArtifact artifactRef="t:Run"/>
		</ImplementationArtifacts></NodeTypeImplementation>`+inService(`
		<NodeTemplate id="web" type="t:Tier"/><NodeTemplate id="app" type="t:Tier"/><NodeTemplate id="db" type="t:DB"/>
		<RelationshipTemplate id="r1" type="base:ConnectsTo"><SourceElement ref="web"/><TargetElement ref="app"/></RelationshipTemplate>
		<RelationshipTemplate id="r2" type="base:ConnectsTo"><SourceElement ref="app"/><TargetElement ref="db"/></RelationshipTemplate>`))
	r.want(serviceFile, "topology_template relationship_templates r1 interfaces Configure operations", "{add_target: {implementation: files/Run/run.sh}}")
}

func TestTwoInterfacesKeepTheirOwnStart(t *testing.T) {
	r := convertedText(t, scriptTemplate+`
		<NodeType name="A"><Interfaces><Interface name="lifecycle"><Operation name="start"/></Interface>
		<Interface name="other-lifecycle"><Operation name="start"/></Interface></Interfaces></NodeType>
		<NodeTypeImplementation name="I" nodeType="t:A"><ImplementationArtifacts>
		<ImplementationArtifact interfaceName="lifecycle" operationName="start" artifactRef="t:Run"/>
		<ImplementationArtifact interfaceName="other-lifecycle" operationName="start" artifactRef="t:Run"/>
		</ImplementationArtifacts></NodeTypeImplementation>`+inService(`<NodeTemplate id="a" type="t:A"/>`))
	for _, name := range []string{"Standard", "other-lifecycle"} {
		r.want(typesFile, "node_types A interfaces "+name+" operations start implementation", "files/Run/run.sh")
	}
}
