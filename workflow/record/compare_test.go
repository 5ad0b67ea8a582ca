package record_test

import (
	"fmt"
	"strings"
	"testing"

	"opera/internal/addr"
	"opera/workflow/record"
	"opera/workflow/record/recordtest"
)

func differences(d *recordtest.Deployment, wanted *record.Wanted, template string) string {
	var all []string
	for _, difference := range d.Compare(wanted.Node(recordtest.First(template)), wanted, nil) {
		all = append(all, fmt.Sprint(recordtest.Short(difference.Operation.Name), " ", difference.Part, " ", difference.Name))
	}
	return strings.Join(all, ", ")
}

func dbWith(properties string) string {
	return "db: { type: Part, properties: { " + properties + " } }"
}

func TestWhatCountsAsAChange(t *testing.T) {
	for _, c := range []struct{ name, properties, edited, want string }{
		{name: "nothing"},
		{name: "a default written out", properties: "size: 1"},
		{name: "an input that no playbook names", properties: "note: new"},
		{name: "a file that no operation has", edited: "README"},
		{name: "a file of the way down", edited: "delete.yaml"},
		{name: "an input of configure", properties: "greeting: hi", want: "configure input greeting"},
		{name: "an input of create", properties: "size: 2", want: "create input size"},
		{name: "a secret", properties: "password: second-secret", want: "create secret password"},
		{name: "a playbook", edited: "start.yaml", want: "start file start.yaml"},
	} {
		d := recordtest.Deployed(t, plainDB)
		if c.edited != "" {
			d.Edit(c.edited)
		}
		d.Want(dbWith(c.properties))
		equal(t, c.name, differences(d, d.Wanted, "db"), c.want)
	}
}

func TestAResultIsAChangeForItsReadersAlone(t *testing.T) {
	nodes := []string{plainDB, "app: { type: Part, properties: { greeting: { get_attribute: [ db, id ] } } }"}
	d := recordtest.Deployed(t, nodes...)
	d.NextPlan()
	d.Run("db", record.Start, nil, map[string]any{"id": "i-2"})
	d.Want(nodes...)
	equal(t, "the writer", differences(d, d.Wanted, "db"), "")
	equal(t, "the reader", differences(d, d.Wanted, "app"), "configure input greeting")
}

func teardownInputs(t *testing.T, d *recordtest.Deployment, recorded *record.Record) string {
	t.Helper()
	inputs, err := recorded.ForTeardown(recorded.Applied().Call(record.Delete), recorded.AsApplied(), d.Wanted)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%v %v %v", inputs["size"], inputs["id"], inputs["password"])
}

func TestTeardownGetsTheAppliedValuesAndTheCurrentSecrets(t *testing.T) {
	d := recordtest.New(t)
	d.Want(plainDB)
	d.Run("db", record.Create, broke, map[string]any{"id": "i-1"})
	d.Want(dbWith("size: 2, password: second-secret"))
	equal(t, "delete's inputs", teardownInputs(t, d, d.Record("db")), "1 i-1 second-secret")
}

func TestADifferenceIsKeptUntilSomethingElseIsWanted(t *testing.T) {
	db := map[addr.Instance]bool{recordtest.First("db"): true}
	for _, c := range []struct {
		name, properties string
		choices          record.Choices
		want             string
	}{
		{name: "the same", properties: "size: 2"},
		{name: "the applied value", properties: "size: 1"},
		{name: "another part", properties: "size: 2, greeting: hi", want: "configure input greeting"},
		{name: "a third value", properties: "size: 3", want: "create input size"},
		{name: "released", properties: "size: 2", choices: record.Choices{Release: db}, want: "create input size"},
	} {
		d := recordtest.Deployed(t, plainDB)
		d.Want(dbWith("size: 2"))
		kept := d.Keep(d.Wanted, record.Choices{Keep: db})
		d.Adopt(kept.Nodes[0], kept, nil)
		d.Want(dbWith(c.properties))
		equal(t, c.name, differences(d, d.Keep(d.Wanted, c.choices), "db"), c.want)
		equal(t, c.name+", delete's inputs", teardownInputs(t, d, d.Record("db")), "1 <nil> first-secret")
	}
}

func TestEachCreateThatMadeSomethingElseIsAGeneration(t *testing.T) {
	for _, c := range []struct {
		name  string
		sizes []string
		want  string
	}{
		{"the same again", []string{"1"}, ""},
		{"another", []string{"2"}, "db@1: 1"},
		{"a third", []string{"2", "3"}, "db@1: 1, db@2: 2"},
		{"back to the first", []string{"2", "1"}, "db@2: 2"},
	} {
		d := recordtest.New(t)
		d.Want(plainDB)
		d.Run("db", record.Create, broke, nil)
		for _, size := range c.sizes {
			d.Want(dbWith("size: " + size))
			d.Recreate("db")
		}
		var left []string
		for _, generation := range d.LeftOver() {
			left = append(left, fmt.Sprint(d.Names.Generation(generation.Address.Node, generation.Retired), ": ", generation.Identity(record.Delete)["size"]))
		}
		equal(t, c.name, strings.Join(left, ", "), c.want)
	}
}

func TestACreateThatReturnsAnotherIDLeavesTheFirstOver(t *testing.T) {
	d := recordtest.New(t)
	d.Want(plainDB)
	d.Run("db", record.Create, broke, map[string]any{"id": "i-1"})
	d.Run("db", record.Create, nil, map[string]any{"id": "i-2"})
	if len(d.LeftOver()) != 1 {
		t.Fatalf("%d are left over", len(d.LeftOver()))
	}
	equal(t, "the left-over", teardownInputs(t, d, d.LeftOver()[0]), "1 i-1 first-secret")
	equal(t, "the node", teardownInputs(t, d, d.Record("db")), "1 i-2 first-secret")
}

func TestARecordFollowsItsNodeToANewName(t *testing.T) {
	const moved = "store: { type: Part, metadata: { opera.moved_from: db } }"
	user := func(target string) string { return "app: { type: Part, requirements: [ uses: " + target + " ] }" }
	d := recordtest.Deployed(t, plainDB, user("db"))
	for _, c := range []struct{ name, node, template, want string }{
		{"moved", moved, "store", "[{db_0 store_0}]"},
		{"the metadata stays", moved, "store", "[]"},
		{"back", plainDB, "db", "[{store_0 db_0}]"},
	} {
		d.Want(c.node, user(c.template))
		equal(t, c.name, fmt.Sprint(d.FollowMoves(d.Wanted)), c.want)
		if len(d.Nodes()) != 2 || !d.Record(c.template).Up || !d.IsLinked(d.Spec("app").Links[0]) {
			t.Errorf("%s: the node or its relationship was lost", c.name)
		}
	}
	d.Want("twin: { type: Part }", user("twin"))
	equal(t, "a likeness", fmt.Sprint(d.FollowMoves(d.Wanted)), "[]")
}

func TestANameMeansATemplateBeforeAnInstance(t *testing.T) {
	d := recordtest.Deployed(t, plainDB, "db_0: { type: Part }")
	for name, template := range map[string]string{"db": "db", "db[0]": "db", "db_0": "db_0", "db_0_0": "db_0"} {
		if nodes, err := d.Names.Resolve(name); err != nil || len(nodes) != 1 || !nodes[recordtest.First(template)] {
			t.Errorf("%s means %v, %v", name, nodes, err)
		}
	}
}
