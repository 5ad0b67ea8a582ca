package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"opera/executor"
	"opera/internal/diag"
	"opera/state"
	"opera/workflow/query"
)

var (
	modelFirst     = flag.Int("model.first", 1, "the seed of the model test's first sequence")
	modelSequences = flag.Int("model.sequences", 400, "how many sequences the model test runs")
)

// TestAnySequenceOfCommandsKeepsThePromises drives random commands, with edits,
// failures and kills, against a simulated world.
func TestAnySequenceOfCommandsKeepsThePromises(t *testing.T) {
	dir, commands, faulty := t.TempDir(), 0, 0
	for seed := *modelFirst; seed < *modelFirst+*modelSequences && faulty < 5; seed++ {
		m := newModel(filepath.Join(dir, fmt.Sprint(seed)), seed)
		// Time passes at once in a bubble, so that retries cost none.
		if synctest.Test(t, func(*testing.T) { m.play() }); m.faults != nil {
			faulty++
			t.Errorf("-model.first %d: %s\n%s", seed, strings.Join(m.faults, "\n"), strings.Join(m.log, "\n"))
		}
		commands += m.command
		os.RemoveAll(m.dir)
	}
	t.Logf("%d commands", commands)
}

// A model is one sequence of commands, with what it knows of the right outcome.
type model struct {
	*world
	*Deployment
	dir    string
	random *rand.Rand
	// designs holds all that the source has been; the last is what it is.
	designs []design
	// status is as the last command left it.
	status *Service
	// killAt counts down the commits to a kill, at which the state was as in killed.
	killAt int
	killed []byte
	cancel context.CancelFunc
	// shown holds the operations of the plans of the running command, and doomed the nodes that they delete.
	shown, doomed map[string]bool
	// unsure holds the nodes that the user has told to depart from the template.
	unsure map[string]bool
	// serving holds the instances of app that were well when the command began, unless its plan takes all down.
	serving map[string]bool
	// readsSource says that the running command knows the names of the newest design.
	readsSource bool
}

func newModel(dir string, seed int) *model {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	first := newDesign(random)
	m := &model{world: newWorld(first.repeatable != "true" && random.IntN(3) == 0), dir: dir, random: random, status: &Service{}, unsure: map[string]bool{}}
	m.Deployment = Open(filepath.Join(dir, "state"), Options{Executor: m.world, noSync: true, committed: func(store *state.Store) {
		if seed%10 == 0 {
			err := store.View(state.Check)
			m.mu.Lock()
			m.require(err == nil, "after a commit: %v", err)
			m.mu.Unlock()
		}
		m.countDownToKill()
	}})
	m.excused = func(who string) bool { return m.unsure[who] }
	m.observe = m.checkBatch
	m.adopt(first)
	return m
}

func (m *model) must(err error) {
	if err != nil {
		panic(err)
	}
}

func (m *model) database() string { return filepath.Join(m.dir, "state", "state.db") }

func (m *model) countDownToKill() {
	if m.killAt--; m.killAt == 0 {
		m.mu.Lock()
		defer m.mu.Unlock()
		var err error
		m.killed, err = os.ReadFile(m.database())
		m.must(err)
		m.dead, m.lingering, m.log = true, m.lingering%2, append(m.log, "    killed")
		m.cancel()
	}
}

func (m *model) adopt(d design) {
	m.must(os.MkdirAll(filepath.Join(m.dir, "source"), 0o755))
	for name, reads := range modelScripts {
		if m.designs == nil || m.design().versions[name] != d.versions[name] {
			m.must(os.WriteFile(filepath.Join(m.dir, "source", name+".sh"), fmt.Appendf(nil, "# %d\n$who %s\n", d.versions[name], reads), 0o644))
		}
	}
	m.must(os.WriteFile(m.source().Path, []byte(d.template(len(m.designs))), 0o644))
	m.designs, m.log = append(m.designs, d), append(m.log, fmt.Sprintf("design %d: %+v", len(m.designs), d))
}

func (m *model) design() design { return m.designs[len(m.designs)-1] }

func (m *model) source() Source { return Source{Path: filepath.Join(m.dir, "source", "service.yaml")} }

func (m *model) chance(oneIn int) bool { return m.random.IntN(oneIn) == 0 }

func (m *model) play() {
	m.attempt(asking{Command: Deploy, Rollback: m.chance(5)}, true)
	for steps := 2 + m.random.IntN(4); steps > 0 && m.faults == nil; steps-- {
		if edits := pick(m.random, 0, 1, 1, 2, 3); edits > 0 {
			d := m.design()
			for range edits {
				d = d.edited(m.random)
			}
			m.adopt(d)
		}
		m.attempt(m.draw(), true)
	}
	if m.faults == nil {
		m.takeDown()
	}
}

// takeDown ends a sequence: whatever has happened, nothing may be left.
func (m *model) takeDown() {
	if refusal := m.run(asking{Command: Undeploy, Force: true}); refusal != nil && refusal.Kind == diag.Protected {
		d := m.design()
		d.parts, d.deploys = maps.Clone(d.parts), nil
		for _, node := range m.status.Nodes {
			if _, exists := d.parts[node.Template]; !exists && node.Protected {
				d.parts[node.Template] = part{}
			}
		}
		for name, p := range d.parts {
			p.protected = false
			d.parts[name] = p
		}
		m.adopt(d.tidied())
		// A change that the protection stands in the way of must wait for its end.
		if m.run(asking{Command: Update, Target: []string{"idle"}}) == nil {
			refusal = m.run(asking{Command: Undeploy, Force: true})
		}
		m.require(refusal == nil, "the protection cannot be ended")
	} else {
		m.require(refusal == nil, "undeploy failed")
	}
}

func (m *model) someNode() string {
	if len(m.status.Nodes) == 0 || m.chance(6) {
		return pick(m.random, partNames...)
	}
	return pick(m.random, m.status.Nodes...).Name
}

// draw returns a random request.
func (m *model) draw() (a asking) {
	switch n := m.random.IntN(40); {
	case m.waitsAtCanary() && m.chance(2):
		return asking{Command: Promote, AllowDelete: AllowDelete{All: m.chance(2)}}
	case n < 1 && m.chance(2):
		return asking{Command: Deploy, CleanState: true, Force: true}
	case n < 2:
		return asking{Command: Undeploy, Force: m.chance(2)}
	case n >= 36 && m.importable() != "":
		return asking{Command: Adopt, Node: m.design().spelt(m.importable())}
	case n < 3:
		return asking{Command: Forget, Node: m.someNode()}
	case n < 6:
		return asking{Command: Invoke, Node: m.someNode(), Operation: pick(m.random, "stop", "start", "configure", "delete", "create"), AllowDelete: AllowDelete{All: m.chance(2)}}
	case n < 7:
		return pick(m.random, asking{Command: Invoke, Workflow: "bounce"}, asking{Command: Notify, Trigger: "tick", Force: true}, asking{Command: Drift})
	case n < 9:
		a = asking{Command: Scale, Node: m.design().spelt("app"), Count: 1 + m.random.IntN(4)}
		if !m.design().mayGainKeys && m.chance(3) {
			a.Remove = []string{a.Node + "[1]"}
		}
	case n < 13 || m.status.Status == "" || m.status.Status == string(state.Undeployed):
		a = asking{Command: Deploy, Resume: !m.chance(4)}
	case n < 17:
		a = asking{Command: Rollback}
	case n < 22:
		a = asking{Command: Redeploy, Mode: pick(m.random, ModeUpdate, ModeHeal, ModeReapply, ModeRecreate)}
	default:
		a = asking{Command: Update}
	}
	if m.chance(8) && !m.serial { // a cloud would make a second machine
		a.Retries = 1
	}
	a.KeepGoing, a.Rollback, a.AllowDelete.All = m.chance(4), m.chance(5), m.chance(3)
	if !a.AllowDelete.All && m.chance(5) {
		a.AllowDelete.Nodes = []string{m.someNode()}
	}
	if a.Command != Deploy && a.Command != Scale && a.Mode != ModeRecreate {
		for _, choice := range []*[]string{&a.Target, &a.Replace, &a.Rerun, &a.Keep} {
			if m.chance(8) {
				*choice = []string{m.someNode()}
			}
		}
	}
	return a
}

// importable returns a part that needs no other, and of which nothing is there.
func (m *model) importable() string {
	for _, name := range m.design().names() {
		p := m.design().parts[name]
		if p.host+p.uses+p.seed+p.peer == "" && p.count == 0 && !slices.ContainsFunc(m.status.Nodes, func(node Node) bool { return node.Template == name }) && m.live[name+"_0"] == nil {
			return name
		}
	}
	return ""
}

// makeByHand makes what an import is to record, and returns its attributes.
func (m *model) makeByHand(name string) map[string]string {
	d := m.design()
	inputs := executor.Values{"who": name + "_0", "size": fmt.Sprint("s", d.parts[name].size), "greeting": fmt.Sprint("g", d.parts[name].greeting)}
	t := m.create(fmt.Sprint("# ", d.versions["create"]), inputs)
	m.tried[m.idFor(inputs)], inputs["id"], t.born = true, t.id, 0
	m.act("configure", fmt.Sprint("# ", d.versions["configure"]), inputs)
	m.act("start", "", inputs)
	return map[string]string{"id": t.id, "url": t.url()}
}

// attempt makes a request, perhaps with bad luck, and then mostly does as the error says.
func (m *model) attempt(a asking, unlucky bool) {
	if unlucky && a.Command != Adopt && !a.CleanState {
		switch m.random.IntN(8) {
		case 0, 1, 2:
			m.mishap, m.mishapAt = pick(m.random, failsAtOnce, failsAtTheEnd), 1+m.random.IntN(9)
		case 3:
			m.killAt, m.lingering = 1+m.random.IntN(9), m.random.IntN(2)
		}
	}
	began, named := m.command, map[string]bool{}
	m.readsSource = a.Command != Rollback
	for who := range m.live {
		named[who] = m.isNamed(a.Replace, who)
	}
	refusal := m.run(a)
	if refusal == nil || m.faults != nil || m.chance(4) {
		return
	}
	switch remedy := append(refusal.Remedies, diag.Remedy{})[0]; {
	case refusal.Kind == diag.NeedsConsent && m.chance(2):
		a.Approved = refusal.Plan.ID
		m.attempt(a, true)
	case refusal.Kind == diag.NeedsConsent && remedy.Kind == diag.AllowDelete, refusal.Kind == diag.NeedsChoice:
		m.attempt(a.with(pick(m.random, refusal.Remedies...)), true)
	case refusal.Kind == diag.Failed && remedy.Kind == diag.Retry:
		var retry asking
		m.must(json.Unmarshal(remedy.Request, &retry))
		again := m.run(retry)
		m.require(again == nil || slices.Contains([]diag.Kind{diag.NeedsConsent, diag.NeedsChoice, diag.Protected}, again.Kind) ||
			again.Kind == diag.Refused && a.Keep != nil && strings.Contains(refusal.Message, " is back"), "the retry did not finish")
		for who, t := range m.live {
			m.require(again != nil || m.waitsAtCanary() || t.born > began || m.design().rollout.createFirst && !m.serial || !named[who] && a.Mode != ModeRecreate, "the retry did not replace %s", who)
		}
	}
}

func (a asking) with(remedy diag.Remedy) asking {
	a.Approved = ""
	if list := map[diag.RemedyKind]*[]string{diag.AllowDelete: &a.AllowDelete.Nodes, diag.Rerun: &a.Rerun, diag.Keep: &a.Keep, diag.Replace: &a.Replace}[remedy.Kind]; list != nil && a.Command != Scale && (a.Command != Promote || remedy.Kind == diag.AllowDelete) {
		*list = slices.Concat(*list, remedy.Nodes)
	}
	if a.Command == Deploy {
		a.Command, a.Resume = Update, false
	}
	if a.Mode == ModeRecreate || a.Command == Undeploy || a.Command == Invoke {
		a.Keep, a.Rerun = nil, nil
	}
	return a
}

// isNamed reports whether one of a user's names stands for a node.
func (m *model) isNamed(names []string, who string) bool {
	template := who[:strings.LastIndex(who, "_")]
	bracketed := template + "[" + who[len(template)+1:] + "]"
	return slices.ContainsFunc(names, func(name string) bool {
		name, _, _ = strings.Cut(plain(name), "@")
		isTemplate := slices.ContainsFunc(m.status.Nodes, func(node Node) bool { return node.Template == name }) || m.readsSource && slices.Contains(m.design().names(), name) && !m.design().renamed[name]
		return name == template || name == bracketed || name == who && !isTemplate
	})
}

// run carries out one command, and checks all that must hold after it.
func (m *model) run(a asking) *Error {
	if a.Command == Deploy || a.Command == Update || a.Command == Adopt {
		a.Source = m.source()
	}
	if a.Command == Adopt {
		a.Attributes = m.makeByHand(plain(a.Node))
	}
	if a.CleanState { // the user says that all is gone
		m.things, m.live, m.links, m.status = map[string]*thing{}, map[string]*thing{}, map[string]map[string]bool{}, &Service{}
	}
	// A cloud's id is lost if opera is killed while the create runs.
	if a.Workers = 1; m.chance(4) && (!m.serial || m.killAt == 0) {
		a.Workers = 0
	}
	m.command, m.operations, m.shown, m.doomed = m.command+1, 0, map[string]bool{}, map[string]bool{}
	m.log = append(m.log, string(toJSON(a)))
	m.readsSource = slices.Contains([]Command{Deploy, Update, Redeploy, Adopt}, a.Command)
	m.byHand = a.Command == Invoke || a.Command == Notify
	m.judge = func(t *thing) string { return m.objection(a, t) }
	for _, node := range m.status.Nodes {
		m.unsure[whoOf(node)] = m.unsure[whoOf(node)] || m.isNamed(a.Keep, whoOf(node))
	}
	m.serving = map[string]bool{}
	for _, node := range m.status.Nodes {
		m.serving[whoOf(node)] = node.Template == "app" && node.State == "started" && m.runs(whoOf(node)) && !m.byHand && a.Command != Undeploy && a.Mode != ModeRecreate && m.design().deploys == nil
	}
	request := m.previewed(a)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	m.cancel = cancel
	_, err := m.Deployment.Run(ctx, request, Controls{Events: func(event Event) { m.watch(a, event) }})
	if m.dead {
		m.must(os.WriteFile(m.database(), m.killed, 0o600))
		err = AsError(diag.Errorf(diag.Interrupted, "killed"))
	}
	m.mishap, m.mishapAt, m.killAt, m.dead = noMishap, 0, 0, false
	before := m.status
	if m.status, _ = m.Status(context.Background(), ""); m.status == nil {
		m.status = &Service{}
	}
	for i, node := range m.status.Nodes {
		m.status.Nodes[i].Template = plain(node.Template)
	}
	refusal, _ := errors.AsType[*Error](err)
	if refusal != nil && a.Command == Adopt {
		m.lose(m.live[plain(a.Node)+"_0"])
	}
	if refusal != nil {
		m.log = append(m.log, "  "+string(toJSON(refusal.Cause)))
		m.require(refusal.Kind != diag.Internal && (refusal.Kind != diag.Invalid || refusal.Problems == nil), "an error of the kind %s", refusal.Kind)
		m.require(refusal.Kind != diag.Failed || len(refusal.Report.Failures) > 0, "it failed, and no operation did")
		m.require(refusal.Report != nil || refusal.Kind == diag.Interrupted || m.operations == 0, "it was refused after it had acted")
	}
	m.checkOutcome(a, before, refusal)
	return refusal
}

// previewed has the plan shown first, where the run does not show it or at random. It may then apply that as a saved one.
func (m *model) previewed(a asking) Request {
	request, saves := typed(a), a.Approved == "" && a.Command == Update && m.chance(6)
	if !saves && a.Command != Undeploy && a.Command != Invoke {
		return request
	}
	plan, err := m.Plan(context.Background(), request, PlanOptions{Save: saves})
	if err != nil {
		return request
	}
	if m.note(plan, saves || a.Approved != ""); saves {
		return &ApplyRequest{SavedPlan: plan.ID, Execution: *Part[Execution](request), OnFailure: *Part[OnFailure](request)}
	}
	return request
}

func (m *model) note(plan *Plan, approved bool) {
	for _, change := range plan.Changes {
		m.log = append(m.log, fmt.Sprintf("  plan: %s %s %v %q", change.Action, change.Name, change.Operations, change.Reasons))
		// Those that go do not count, and all may be down while what they need is.
		if who := whoOf(Node{ID: change.Node}); change.Action == "delete" && strings.HasPrefix(who, "app_") && !strings.Contains(change.Name, "@") {
			delete(m.serving, who)
		} else if (change.Action == "delete" || change.Action == "replace") && !strings.HasPrefix(who, "app_") && !strings.HasPrefix(who, "web_") {
			clear(m.serving)
		}
		for _, operation := range change.Operations {
			m.shown[change.Name+" "+operation.Operation] = true
			if operation.Operation == "delete" && approved {
				m.doomed[whoOf(Node{ID: change.Node})] = true
			}
		}
	}
}

func (m *model) watch(a asking, event Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case event.Plan != nil:
		m.note(event.Plan, a.Approved == event.Plan.ID)
	case event.Kind == OperationStarted && a.Command != Notify:
		// A generation that the plan retires is shown under its node.
		node, _, _ := strings.Cut(event.Name, "@")
		m.require(m.shown[event.Name+" "+event.Operation] || m.shown[node+" "+event.Operation] || m.showsElsewhere(event), "%s of %s ran, and no plan named it", event.Operation, event.Name)
	}
}

// showsElsewhere allows for an operation on a target, which may be taken in the turn of either end.
func (m *model) showsElsewhere(event Event) bool {
	title, other, onTarget := strings.Cut(strings.TrimSuffix(event.Operation, ")"), " ← ")
	if onTarget {
		return m.shown[fmt.Sprintf("%s %s → %s)", other, title, event.Name)]
	}
	title, other, _ = strings.Cut(strings.TrimSuffix(event.Operation, ")"), " → ")
	return m.shown[fmt.Sprintf("%s %s ← %s)", other, title, event.Name)]
}

func whoOf(node Node) string { return strings.NewReplacer("[", "_", "]", "").Replace(plain(node.ID)) }

func (m *model) waitsAtCanary() bool {
	return m.status.Rollout != nil && m.status.Rollout.State == query.AtCanary
}

// checkBatch requires that no more than one batch of app is ever out.
func (m *model) checkBatch() {
	var out []string
	for who, served := range m.serving {
		if served && !m.runs(who) {
			out = append(out, who)
		}
	}
	m.require(len(out) <= max(1, m.design().rollout.batch), "%v are out at once", out)
}

// objection says why a request does not allow a thing to be deleted, or "".
func (m *model) objection(a asking, t *thing) string {
	i := slices.IndexFunc(m.status.Nodes, func(node Node) bool { return whoOf(node) == t.who })
	if i >= 0 && m.status.Nodes[i].Protected {
		return "though it is protected"
	}
	switch {
	case a.AllowDelete.All, a.Command == Undeploy, a.Mode == ModeRecreate, m.doomed[t.who], m.isNamed(a.AllowDelete.Nodes, t.who):
	case (a.Rollback || m.design().rollout.reverts) && t.born == m.command, a.Operation == "delete" && m.isNamed([]string{a.Node}, t.who):
	case a.Command == Scale && strings.HasPrefix(t.who, "app_"):
	default:
		for guest := t; guest != nil; guest = cmp.Or(m.things[guest.on], m.hostOf(guest.who)) {
			if m.isNamed(a.Replace, guest.who) {
				return ""
			}
		}
		return "without consent"
	}
	return ""
}

// hostOf stands in for a host of which nothing is left.
func (m *model) hostOf(who string) *thing {
	for _, node := range m.status.Nodes {
		for _, requirement := range node.Requirements {
			if whoOf(node) == who && requirement.Hosts {
				return &thing{who: whoOf(Node{ID: requirement.Target})}
			}
		}
	}
	return nil
}

func (m *model) checkOutcome(a asking, before *Service, refusal *Error) {
	recorded := map[string]int{}
	for _, node := range m.status.Nodes {
		recorded[whoOf(node)]++
	}
	for _, generation := range m.status.LeftOver {
		recorded[whoOf(Node{ID: generation.Node})]++
	}
	if a.Command == Forget {
		m.forget(before, recorded)
	}
	for _, id := range m.ids() {
		recorded[m.things[id].who]--
		m.require(recorded[m.things[id].who] >= 0, "%s is there, and opera has forgotten it", id)
	}
	switch {
	case refusal != nil && strings.Contains(refusal.Message, " is back") && len(a.Target) == 0:
		m.checkWorld(false, false)
	case refusal != nil, a.Command == Forget, a.Command == Adopt, a.Command == Invoke, a.Command == Notify, a.Command == Drift, m.waitsAtCanary():
	case a.Command == Undeploy:
		m.require(len(m.things) == 0 && len(m.status.Nodes) == 0, "undeploy has left %v", m.ids())
	case len(a.Target) == 0:
		m.checkWorld(a.Command != Rollback && a.Command != Scale && a.Command != Promote, a.Keep != nil)
	}
}

// forget takes out of the world what the user has said is gone.
func (m *model) forget(before *Service, recorded map[string]int) {
	for _, node := range before.Nodes {
		who := whoOf(node)
		if slices.ContainsFunc(m.status.Nodes, func(other Node) bool { return whoOf(other) == who }) {
			continue
		}
		for _, id := range m.ids() {
			if t := m.things[id]; t.who == who && (m.live[who] == t || recorded[who] == 0) {
				m.lose(t)
			}
			delete(m.links, who)
		}
	}
	for _, links := range m.links {
		maps.DeleteFunc(links, func(id string, _ bool) bool { return m.things[id] == nil })
	}
	// Which of a node's generations went with a host is more than the status says.
	for _, id := range m.ids() {
		if t := m.things[id]; recorded[t.who] == 0 || t.on != "" && m.things[t.on] == nil && m.live[t.who] != t {
			m.lose(t)
		}
	}
}

// checkWorld holds the world against what a fresh deploy would have made.
func (m *model) checkWorld(ofSource, keeps bool) {
	outputs, err := m.Outputs(context.Background())
	m.must(err)
	number := int(outputs[0].Value.(int64))
	m.require(!ofSource || number == len(m.designs)-1, "design %d is deployed", number)
	d := m.designs[number]
	if len(d.deploys) > 0 && slices.ContainsFunc(m.status.Nodes, func(node Node) bool { return node.State == "initial" }) {
		return // the deploy workflow has left some out, and said so
	}
	for _, name := range d.names() {
		first := 0
		if name == "app" {
			first = d.firstKey
		}
		m.require(m.live[fmt.Sprint(name, "_", first)] != nil || slices.ContainsFunc(m.status.Nodes, func(node Node) bool { return node.Template == name && node.Kept != nil }), "%s is missing", name)
	}
	for _, node := range m.status.Nodes {
		if who := whoOf(node); node.Kept == nil && node.Template != "idle" {
			delete(m.unsure, who)
			m.checkNode(d, node.Template, who)
		}
	}
	// What a relationship runs on a kept target is left for the next plan.
	if ofSource && !keeps && m.chance(3) && !slices.ContainsFunc(m.status.Nodes, func(node Node) bool {
		return slices.ContainsFunc(node.Kept, func(kept string) bool { return strings.Contains(kept, "earlier files") })
	}) {
		plan, err := m.Plan(context.Background(), &UpdateRequest{}, PlanOptions{})
		m.require(err == nil && len(plan.Changes) == 0, "the next plan is not empty: %v %s", err, toJSON(plan))
	}
}

func (m *model) checkNode(d design, name, who string) {
	p, wanted := d.parts[name]
	t := m.live[who]
	if m.require(wanted && t != nil, "%s is wanted: %t, and there: %t", who, wanted, t != nil); !wanted || t == nil {
		return
	}
	of := func(other string) *thing { return cmp.Or(m.live[other+"_0"], &thing{}) }
	peer := ""
	if p.peer != "" {
		peer = of(p.peer).url()
	}
	want := thing{
		id: t.id, who: who, born: t.born, on: of(p.host).id, needs: of(d.needs(name)).id, using: of(d.needs(name)).id,
		made:       fmt.Sprintf("s%d,%s,%s", p.size, of(p.seed).id, of(p.host).id),
		configured: fmt.Sprintf("g%d,%s,%s", p.greeting, peer, of(d.needs(name)).id),
		createdBy:  fmt.Sprintf("# %d", d.versions["create"]), configuredBy: fmt.Sprintf("# %d", d.versions["configure"]),
	}
	if m.design().rollout.createFirst && !m.serial { // a replacement that was given up may have been the same thing
		want.createdBy = t.createdBy
	}
	want.running = "with " + want.configured
	m.require(*t == want, "%s is\n %+v, and a fresh deploy gives\n %+v", who, *t, want)
	targets := map[string]bool{}
	for _, node := range m.status.Nodes {
		for _, requirement := range node.Requirements {
			if whoOf(node) == who && requirement.Name == "uses" {
				m.require(strings.HasPrefix(whoOf(Node{ID: requirement.Target}), p.uses+"_"), "%s uses %s", who, requirement.Target)
				targets[cmp.Or(m.live[whoOf(Node{ID: requirement.Target})], &thing{}).id] = true
			}
		}
	}
	m.require(maps.Equal(m.links[who], targets) && (p.uses == "") == (len(targets) == 0), "%s has been given %v, and not %v", who, m.links[who], targets)
}
