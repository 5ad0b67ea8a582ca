package workflow

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"opera/executor"
)

// A thing is what one create has made.
type thing struct {
	id, who string
	// made holds the values of its create, and configured those of its last configure.
	made, configured string
	// on and needs are the ids of its host and of what its configuration names.
	on, needs string
	// createdBy and configuredBy are editions of those scripts.
	createdBy, configuredBy string
	// running holds the configuration that it was started with, and using what that names.
	running, using string
	// born is the number of the command that made it.
	born int
}

func (t *thing) url() string { return t.who + "(" + t.configured + ")" }

// A mishap is what goes wrong with one operation of a command.
type mishap int

const (
	noMishap mishap = iota
	failsAtOnce
	failsAtTheEnd
)

// A world is what the operations have done. It notes what no orchestrator should ask for.
type world struct {
	mu sync.Mutex
	// serial makes each create a new thing, as a cloud does. Otherwise the same values give the same thing.
	serial bool
	things map[string]*thing
	// live holds each node's newest thing, and tried every id that a create has had.
	live  map[string]*thing
	tried map[string]bool
	// links holds the ids of the targets that each node has been given.
	links map[string]map[string]bool

	command, operations int
	// byHand says that the user has chosen the operations.
	byHand   bool
	mishap   mishap
	mishapAt int
	// dead says that opera has been killed, and that only so many more operations take effect.
	dead      bool
	lingering int
	// judge says why a thing may not be deleted, or "".
	judge func(*thing) string
	// excused says whether a node may go on using a thing that is deleted.
	excused func(who string) bool
	observe func()

	log, faults []string
}

func newWorld(serial bool) *world {
	return &world{serial: serial, things: map[string]*thing{}, live: map[string]*thing{}, tried: map[string]bool{}, links: map[string]map[string]bool{}}
}

// Run implements executor.Executor.
func (w *world) Run(_ context.Context, op executor.Operation, contents executor.Contents, _ func(executor.Line)) (result executor.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	operation := strings.TrimSuffix(op.Primary, ".sh")
	w.operations++
	goesWrong := w.operations == w.mishapAt
	if operation == "create" || w.byHand {
		w.tried[w.idFor(op.Inputs)] = true
	}
	if w.lingering--; w.dead && (w.lingering < 0 || w.serial && operation == "create") {
		return executor.Result{Failure: &executor.Failure{Cause: executor.Interrupted}}
	}
	w.log = append(w.log, fmt.Sprintf("    %s %v", op.Title, op.Inputs))
	if goesWrong && w.mishap == failsAtOnce {
		w.log = append(w.log, "      fails at once")
		return failure("by chance")
	}
	content, err := contents.Open(op.Files[0].Digest)
	if err != nil {
		return executor.Refused(err)
	}
	defer content.Close()
	script, _ := io.ReadAll(content)
	edition, _, _ := strings.Cut(string(script), "\n")
	if result.Outputs = w.act(operation, edition, op.Inputs); goesWrong && w.mishap == failsAtTheEnd {
		w.log = append(w.log, "      fails at the end")
		result.Failure = failure("by chance").Failure
	}
	if w.observe != nil {
		w.observe()
	}
	return result
}

func text(inputs executor.Values, names ...string) string {
	var values []string
	for _, name := range names {
		v, _ := inputs[name].(string)
		values = append(values, v)
	}
	return strings.Join(values, ",")
}

func (w *world) idFor(inputs executor.Values) string {
	return text(inputs, "who") + "(" + text(inputs, "size", "seed", "on") + ")"
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		w.faults = append(w.faults, fmt.Sprintf(format, args...))
	}
}

func (w *world) act(operation, edition string, inputs executor.Values) executor.Values {
	who := text(inputs, "who")
	// What a create made is found by its values or, in a cloud, by its id.
	id := w.idFor(inputs)
	if w.serial {
		id = text(inputs, "id")
	}
	t := w.things[id]
	switch operation {
	case "create":
		return executor.Values{"id": w.create(edition, inputs).id}
	case "configure":
		if w.require(t != nil || w.byHand, "%s is configured, but %s is not there", who, id); t != nil {
			t.configured, t.needs, t.configuredBy = text(inputs, "greeting", "peer", "needs"), text(inputs, "needs"), edition
			return executor.Values{"url": t.url()}
		}
	case "start":
		if w.require(t != nil || w.byHand, "%s is started, but %s is not there", who, id); t != nil {
			t.running, t.using = "with "+t.configured, t.needs
		}
	case "stop":
		if t != nil {
			t.running, t.using = "", ""
		}
	case "delete":
		w.delete(t, id, inputs)
	case "add":
		w.require(w.things[text(inputs, "target")] != nil || w.excused(who), "%s is given %s, which is not there", who, text(inputs, "target"))
		if w.links[who] == nil {
			w.links[who] = map[string]bool{}
		}
		w.links[who][text(inputs, "target")] = true
	case "remove":
		delete(w.links[who], text(inputs, "target"))
	}
	return nil
}

func (w *world) create(edition string, inputs executor.Values) *thing {
	id := w.idFor(inputs)
	if w.serial {
		id = fmt.Sprintf("%s#%d", text(inputs, "who"), len(w.log))
		w.tried[id] = true
	}
	if w.things[id] == nil {
		w.things[id] = &thing{id: id, who: text(inputs, "who"), made: text(inputs, "size", "seed", "on"), on: text(inputs, "on"), born: w.command}
	}
	t := w.things[id]
	t.createdBy, w.live[t.who] = edition, t
	return t
}

func (w *world) delete(t *thing, id string, inputs executor.Values) {
	if t == nil {
		w.require(w.tried[id] || w.serial && id == "", "%s is deleted, which no create had", id)
		return
	}
	w.require(t.made == text(inputs, "size", "seed", "on") || w.serial && w.live[t.who] == t && w.tried[w.idFor(inputs)],
		"%s was made with %s, and is deleted with %s", id, t.made, text(inputs, "size", "seed", "on"))
	if why := w.judge(t); why != "" {
		w.require(false, "%s is deleted %s", id, why)
	}
	for _, other := range w.things {
		isUser := other.on == id || other.running != "" && (other.using == id || w.links[other.who][id] && w.live[other.who] == other)
		w.require(!isUser || w.excused(other.who), "%s is deleted while %s uses it", id, other.id)
	}
	w.lose(t)
}

func (w *world) lose(t *thing) {
	if delete(w.things, t.id); w.live[t.who] == t {
		delete(w.live, t.who)
		// One that it was to replace may still be serving.
		for _, other := range w.things {
			if other.who == t.who && other.running != "" {
				w.live[t.who] = other
			}
		}
	}
}

func (w *world) runs(who string) bool {
	return slices.ContainsFunc(w.ids(), func(id string) bool { return w.things[id].who == who && w.things[id].running != "" })
}

func (w *world) ids() []string {
	var ids []string
	for id := range w.things {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids
}
