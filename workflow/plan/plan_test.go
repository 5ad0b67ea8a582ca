package plan_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"opera/executor"
	"opera/internal/addr"
	"opera/internal/diag"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/record/recordtest"
)

const (
	db      = "db: { type: Part }"
	largeDB = "db: { type: Part, properties: { size: 2 } }"
	spare   = "spare: { type: Part }"
	guest   = "guest: { type: Part, requirements: [ host: db ] }"
	app     = "app: { type: Part, requirements: [ uses: db ] }"
)

type nodes = []string

func set(templates ...string) plan.Set {
	all := plan.Set{}
	for _, template := range templates {
		all[recordtest.First(template)] = true
	}
	return all
}

// A rule is a change from one template to another, and what must be planned for it.
type rule struct {
	name string
	// after is nil for an undeploy.
	before, after nodes
	// meanwhile changes the records or the files before after is read.
	meanwhile func(*recordtest.Deployment)
	options   plan.Options
	// changes marks a lack of consent with "?". It is the kind of the error for a refusal.
	changes string
	// steps, if set, are the operations in order.
	steps string
}

func check(t *testing.T, rules []rule) {
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			d := recordtest.New(t)
			if r.before != nil {
				d = recordtest.Deployed(t, r.before...)
			}
			if r.meanwhile != nil {
				r.meanwhile(d)
			}
			if d.Wanted = nil; r.after != nil {
				d.Want(r.after...)
			}
			d.Committed()
			p, err := plan.Make(d.Records, d.Wanted, d.Names, r.options)
			if change := d.Changes(); len(change.Entities)+len(change.Removed) > 0 {
				t.Error("planning changed a record")
			}
			if err != nil {
				if string(diag.KindOf(err)) != r.changes {
					t.Errorf("%v, want %s", err, r.changes)
				}
				return
			}
			if got := changes(d, p); got != r.changes {
				t.Errorf("changes:\n got %s\nwant %s", got, r.changes)
			}
			if got := steps(t, d, p); r.steps != "" && got != r.steps {
				t.Errorf("steps:\n got %s\nwant %s", got, r.steps)
			}
		})
	}
}

func changes(d *recordtest.Deployment, p *plan.Plan) string {
	var all []string
	for _, change := range p.Changes {
		text := fmt.Sprint(change.Action, " ", d.Names.Generation(change.Node, change.Retired))
		if slices.Contains(p.Lacking(), change) {
			text += "?"
		}
		if change.Batch > 0 && len(p.Batches) > 0 {
			text += fmt.Sprint(" #", change.Batch)
		}
		all = append(all, text)
	}
	for _, generation := range p.LeftOver {
		all = append(all, "left "+d.Names.Generation(generation.Address.Node, generation.Retired))
	}
	for _, node := range plan.Sorted(p.Held) {
		all = append(all, "held "+d.Names.Name(node))
	}
	return strings.Join(all, ", ")
}

// steps lists the operations of a plan that has been through JSON. Of the tasks that are
// ready it takes the last first, so that no order holds by luck.
func steps(t *testing.T, d *recordtest.Deployment, p *plan.Plan) string {
	var saved plan.Plan
	if data, err := json.Marshal(p); cmp.Or(err, json.Unmarshal(data, &saved)) != nil || !reflect.DeepEqual(saved.Tasks, p.Tasks) {
		t.Errorf("the steps do not survive their JSON: %s", data)
	}
	var all []string
	ended := map[int]bool{}
	for i := len(saved.Tasks) - 1; i >= 0; i-- {
		task := saved.Tasks[i]
		if ended[i] || slices.ContainsFunc(task.Needs, func(need plan.Need) bool { return !ended[need.Task] }) {
			continue
		}
		for _, step := range task.Steps {
			who := d.Names.Generation(step.Address.Node, step.Retired)
			if step.Address.IsRelationship() {
				who += ">" + d.Names.Name(step.Address.Target)
			}
			// A plan may hold an undo twice, which is owed only once.
			if text := who + " " + recordtest.Short(step.Operation); step.Runs() && (step.Do != plan.Undo || !slices.Contains(all, text)) {
				all = append(all, text)
			}
		}
		ended[i], i = true, len(saved.Tasks)
	}
	if len(ended) < len(saved.Tasks) {
		t.Error("the tasks form a cycle")
	}
	return cmp.Or(strings.Join(all, ", "), "none")
}

func editing(file string) func(*recordtest.Deployment) {
	return func(d *recordtest.Deployment) { d.Edit(file) }
}

func failing(operation string) func(*recordtest.Deployment) {
	return func(d *recordtest.Deployment) {
		d.Want(db)
		if operation == record.Configure {
			d.Run("db", record.Create, nil, nil)
		}
		d.Run("db", operation, &executor.Failure{Cause: executor.Failed}, nil)
	}
}

func TestTheOrderOfSteps(t *testing.T) {
	check(t, []rule{
		{name: "a node starts after its targets", after: nodes{app, db}, changes: "create db, create app",
			steps: "db create, db configure, db start, app create, app configure, app start, app>db add_target"},
		{name: "reading an attribute orders two nodes", after: nodes{db, "app: { type: Part, properties: { greeting: { get_attribute: [ db, id ] } } }"},
			changes: "create db, create app", steps: "db create, db configure, db start, app create, app configure, app start"},
		{name: "the way down is the reverse", before: nodes{app, db}, changes: "delete app?, delete db?",
			steps: "app>db remove_target, app stop, app delete, db stop, db delete"},
		{name: "what is deployed needs nothing", before: nodes{app, db}, after: nodes{app, db}, steps: "none"},
		{name: "deleting comes before making", before: nodes{db}, after: nodes{spare}, changes: "delete db?, create spare",
			steps: "db stop, db delete, spare create, spare configure, spare start"},
		{name: "no finished operation is repeated", meanwhile: failing(record.Configure), after: nodes{db}, changes: "finish db", steps: "db configure, db start"},
		{name: "what never started is not stopped", meanwhile: failing(record.Configure), changes: "delete db?", steps: "db delete"},
		{name: "a target brings what it needs", after: nodes{db, app, spare}, options: plan.Options{Target: set("app")}, changes: "create db, create app"},
		{name: "nothing beside a target goes", before: nodes{db, spare}, after: nodes{largeDB}, options: plan.Options{Target: set("db")}, changes: "replace db?"},
	})
}

func TestWhatAChangeCallsFor(t *testing.T) {
	of := func(kind string) nodes { return nodes{"db: { type: " + kind + " }"} }
	rotated := nodes{"db: { type: Part, properties: { password: second-secret } }"}
	all := plan.Options{Consent: plan.Consent{All: true}}
	check(t, []rule{
		{name: "an unused value", before: nodes{db}, after: nodes{"db: { type: Part, properties: { note: new } }"}, changes: "record db", steps: "none"},
		{name: "an input of configure", before: nodes{db, app}, after: nodes{"db: { type: Part, properties: { greeting: hi } }", app},
			changes: "change db", steps: "db stop, db configure, db start"},
		{name: "a reload", before: of("Reloading"), after: of("Reloading, properties: { greeting: hi }"), changes: "change db", steps: "db configure"},
		{name: "an input of create", before: nodes{db}, after: nodes{largeDB}, changes: "replace db?", steps: "db stop, db delete, db create, db configure, db start"},
		{name: "an input of a repeatable create", before: of("Repeatable"), after: of("Repeatable, properties: { size: 2 }"), changes: "replace db?"},
		{name: "the type", before: nodes{db}, after: of("Other"), changes: "replace db?"},
		{name: "the host", before: nodes{db, spare, guest}, after: nodes{db, spare, "guest: { type: Part, requirements: [ host: spare ] }"}, changes: "replace guest?"},
		{name: "a file of create", before: nodes{db}, meanwhile: editing("create.yaml"), after: nodes{db}, options: all, changes: "undecided db"},
		{name: "a secret of create", before: nodes{db}, after: rotated, options: all, changes: "undecided db"},
		{name: "a file of a repeatable create", before: of("Repeatable"), meanwhile: editing("create.yaml"), after: of("Repeatable"),
			changes: "change db", steps: "db stop, db create, db configure, db start"},
		{name: "a file of an unrepeatable create", before: of("Unrepeatable"), meanwhile: editing("create.yaml"), after: of("Unrepeatable"), changes: "replace db?"},
		{name: "rerun as the answer", before: nodes{db}, after: rotated, options: plan.Options{Rerun: set("db")}, changes: "change db", steps: "db stop, db create, db configure, db start"},
		{name: "keep as the answer", before: nodes{db}, after: rotated, options: plan.Options{Keep: set("db")}, changes: "record db", steps: "none"},
		{name: "replace as the answer", before: nodes{db}, after: rotated, options: plan.Options{Replace: set("db")}, changes: "replace db"},
	})
}

func TestNothingIsDeletedWhileItIsUsed(t *testing.T) {
	check(t, []rule{
		{name: "a guest goes with its host", before: nodes{db, guest}, after: nodes{largeDB, guest}, changes: "replace db?, replace guest?",
			steps: "guest stop, guest delete, db stop, db delete, db create, db configure, db start, guest create, guest configure, guest start"},
		{name: "a dependant stops first", before: nodes{db, app}, after: nodes{largeDB, app}, changes: "replace db?, restart app",
			steps: "app>db remove_target, app stop, db stop, db delete, db create, db configure, db start, app start, app>db add_target"},
		{name: "a dependant moves to a target that exists", before: nodes{db, spare, app}, after: nodes{spare, "app: { type: Part, requirements: [ uses: spare ] }"},
			changes: "delete db?, change app", steps: "app>db remove_target, app>spare add_target, db stop, db delete"},
		{name: "a dependant stops for a target that is new", before: nodes{db, app}, after: nodes{spare, "app: { type: Part, requirements: [ uses: spare ] }"},
			changes: "delete db?, create spare, restart app",
			steps:   "app>db remove_target, app stop, db stop, db delete, spare create, spare configure, spare start, app start, app>spare add_target"},
	})
}

func TestConsent(t *testing.T) {
	with := func(name string, options plan.Options, changes string) rule {
		return rule{name: name, before: nodes{db, guest, spare}, after: nodes{largeDB, guest}, options: options, changes: changes}
	}
	check(t, []rule{
		with("none", plan.Options{}, "delete spare?, replace db?, replace guest?"),
		with("for all", plan.Options{Consent: plan.Consent{All: true}}, "delete spare, replace db, replace guest"),
		with("by name", plan.Options{Consent: plan.Consent{Named: set("db")}}, "delete spare?, replace db, replace guest?"),
		with("by replace, which covers guests", plan.Options{Replace: set("db")}, "delete spare?, replace db, replace guest"),
		with("not for the host of what is replaced", plan.Options{Replace: set("guest")}, "delete spare?, replace db?, replace guest"),
	})
}

func TestProtect(t *testing.T) {
	with := func(name string, after nodes, changes string) rule {
		options := plan.Options{Consent: plan.Consent{All: true}, Protected: []addr.Template{"guest"}}
		return rule{name: name, before: nodes{db, guest, spare}, after: after, options: options, changes: changes}
	}
	check(t, []rule{
		with("an undeploy", nil, "protected"),
		with("dropping it", nodes{db, spare}, "protected"),
		with("replacing its host", nodes{largeDB, guest, spare}, "protected"),
		with("a change in place", nodes{db, "guest: { type: Part, properties: { greeting: hi }, requirements: [ host: db ] }", spare}, "change guest"),
		with("deleting another", nodes{db, guest}, "delete spare"),
	})
}

func TestKeep(t *testing.T) {
	keep := func(template string) plan.Options { return plan.Options{Keep: set(template)} }
	check(t, []rule{
		{name: "a host with its guest", before: nodes{db, guest}, after: nodes{largeDB, guest}, options: keep("db"), changes: "record db", steps: "none"},
		{name: "a dropped node", before: nodes{db, spare}, after: nodes{db}, options: keep("spare"), changes: "record spare", steps: "none"},
		{name: "not on a host that goes", before: nodes{db, guest}, after: nodes{largeDB, guest}, options: keep("guest"), changes: "refused"},
		{name: "not without its target", before: nodes{db, app, spare}, after: nodes{spare}, options: keep("app"), changes: "refused"},
	})
}

func TestLeftOvers(t *testing.T) {
	retried := func(d *recordtest.Deployment) {
		failing(record.Create)(d)
		d.Want(largeDB)
		d.Recreate("db")
	}
	first := map[addr.Generation]bool{{Node: recordtest.First("db"), Number: 1}: true}
	check(t, []rule{
		{name: "a failed create is tried again with no delete", meanwhile: failing(record.Create), after: nodes{largeDB}, changes: "finish db", steps: "db create, db configure, db start"},
		{name: "one is listed", meanwhile: retried, after: nodes{largeDB}, changes: "left db@1", steps: "none"},
		{name: "it goes by its name", meanwhile: retried, after: nodes{largeDB}, options: plan.Options{Consent: plan.Consent{Generations: first}}, changes: "delete db@1", steps: "db@1 delete"},
		{name: "it goes with consent for all", meanwhile: retried, after: nodes{largeDB}, options: plan.Options{Consent: plan.Consent{All: true}}, changes: "delete db@1", steps: "db@1 delete"},
		{name: "it goes at undeploy", meanwhile: retried, changes: "delete db@1?, delete db?", steps: "db stop, db delete, db@1 delete"},
	})
}

func TestBatches(t *testing.T) {
	dbs := func(count int, properties string) string {
		return fmt.Sprintf("db: { type: Part, properties: { %s }, capabilities: { scalable: { properties: { max_instances: 9, default_instances: %d } } } }", properties, count)
	}
	rollout := func(r plan.Rollout) plan.Options {
		return plan.Options{Rollouts: map[addr.Template]plan.Rollout{"db": r}, Canaries: true, Consent: plan.Consent{All: true}}
	}
	greeted := func(count int) nodes { return nodes{dbs(count, "greeting: hi")} }
	check(t, []rule{
		{name: "new instances start together", after: nodes{dbs(2, "")}, changes: "create db_0, create db_1"},
		{name: "at least one", before: nodes{dbs(3, "")}, after: greeted(3), changes: "change db_0 #1, change db_1 #2, change db_2 #3"},
		{name: "a quarter, rounded down", before: nodes{dbs(9, "")}, after: greeted(9),
			changes: "change db_0 #1, change db_1 #1, change db_2 #2, change db_3 #2, change db_4 #3, change db_5 #3, change db_6 #4, change db_7 #4, change db_8 #5"},
		{name: "as the policy says", before: nodes{dbs(3, "")}, after: greeted(3), options: rollout(plan.Rollout{Batch: 2}), changes: "change db_0 #1, change db_1 #1, change db_2 #2"},
		{name: "a canary", before: nodes{dbs(3, "")}, after: greeted(3), options: rollout(plan.Rollout{Canary: 1}), changes: "change db_0 #1, held db_1, held db_2"},
		{name: "each leaves its dependants and comes back", before: nodes{dbs(2, ""), app}, after: append(greeted(2), app), changes: "change db_0 #1, change db_1 #2",
			steps: "app>db_0 remove_target, db_0 stop, db_0 configure, db_0 start, app>db_0 add_target, " +
				"app>db_1 remove_target, db_1 stop, db_1 configure, db_1 start, app>db_1 add_target"},
		{name: "a lone one is drained under a policy", before: nodes{db, app}, after: append(greeted(1), app), options: rollout(plan.Rollout{}), changes: "change db",
			steps: "app>db remove_target, db stop, db configure, db start, app>db add_target"},
		{name: "replacements", before: nodes{dbs(2, "")}, after: nodes{dbs(2, "size: 2")}, changes: "replace db_0? #1, replace db_1? #2",
			steps: "db_0 stop, db_0 delete, db_0 create, db_0 configure, db_0 start, db_1 stop, db_1 delete, db_1 create, db_1 configure, db_1 start"},
		{name: "create first", before: nodes{db}, after: nodes{largeDB}, options: rollout(plan.Rollout{CreateFirst: true}), changes: "replace db",
			steps: "db create, db configure, db start, db@1 stop, db@1 delete"},
	})
}
