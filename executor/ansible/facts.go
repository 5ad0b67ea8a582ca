package ansible

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"opera/executor"
)

const (
	// factsFile, in the scratch folder, is how python/opera_ansible/facts.py is given facts and gives them back.
	factsFile = "facts.json"
	// factsLife is how long the facts of a run outlast its last use of them.
	factsLife = 5 * time.Minute

	factsPlaybook = "- { hosts: all, gather_facts: true, become: false, ignore_unreachable: true, tasks: [] }\n"
)

// hostFacts holds each host's facts. Those of one that did not answer are nil.
type hostFacts map[string]json.RawMessage

// runFacts are those that the operations of one run have gathered.
type runFacts struct {
	// gathering is held by the one operation that gathers, so that no host is asked twice.
	gathering chan struct{}
	expiry    *time.Timer
	byHost    sync.Map
}

func (r *Runner) factsOf(run string) *runFacts {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.facts[run] == nil {
		r.facts[run] = &runFacts{gathering: make(chan struct{}, 1), expiry: time.AfterFunc(factsLife, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.facts, run)
		})}
	}
	r.facts[run].expiry.Reset(factsLife)
	return r.facts[run]
}

// forgetFacts drops what an operation may have changed.
func (r *Runner) forgetFacts(op executor.Operation) {
	switch {
	case op.Project.Inventory == nil || op.Mode != executor.Apply:
	case op.Host.Name == "":
		r.factsOf(op.Project.Run).byHost.Clear()
	default:
		r.factsOf(op.Project.Run).byHost.Delete(op.Host.Name)
	}
}

// factsFor returns the facts of the other hosts that an operation is to see.
func (i *invocation) factsFor(ctx context.Context, program string, op executor.Operation) hostFacts {
	if op.Project.Facts == nil {
		return nil
	}
	known, facts := i.runner.factsOf(op.Project.Run), hostFacts{}
	select {
	case known.gathering <- struct{}{}:
		defer func() { <-known.gathering }()
	case <-ctx.Done():
		return nil
	}
	missing := slices.DeleteFunc(slices.Clone(op.Project.Facts), func(host string) bool {
		stored, isKnown := known.byHost.Load(host)
		facts[host], _ = stored.(json.RawMessage)
		return isKnown
	})
	if len(missing) == 0 {
		return facts
	}
	gathered := i.gather(ctx, program, op, missing)
	if ctx.Err() != nil {
		return nil
	}
	for _, host := range missing {
		if facts[host] = gathered[host]; facts[host] == nil {
			i.watch(executor.Line{Kind: executor.WarningLine, Text: fmt.Sprintf("the facts of %s could not be gathered, so hostvars has only its variables", host)})
		}
		known.byHost.Store(host, facts[host])
	}
	return facts
}

// gather runs a play without tasks beside the operation's playbook, where it has the same variables.
func (i *invocation) gather(ctx context.Context, program string, op executor.Operation, hosts []string) hostFacts {
	i.note("gathering the facts of " + strings.Join(hosts, ", "))
	op.Primary, op.Mode = filepath.Join(filepath.Dir(op.Primary), ".opera-facts.yaml"), executor.Apply
	op.Project.Limit, op.Project.Tags, op.Project.SkipTags = strings.Join(hosts, ",")+",", "", ""
	if os.WriteFile(filepath.Join(i.folder, op.Primary), []byte(factsPlaybook), 0o600) != nil {
		return nil
	}
	gathering := &invocation{runner: i.runner, folder: i.folder, route: i.route, config: i.config, watch: func(executor.Line) {}, facts: hostFacts{}}
	gathering.run(ctx, program, op, i.route.Host)
	return gathering.facts
}

// giveFacts leaves the facts for a playbook. Given none at all, it leaves its own in their place.
func (i *invocation) giveFacts() error {
	if i.facts == nil {
		return nil
	}
	text, _ := json.Marshal(i.facts) // it is JSON already
	return os.WriteFile(filepath.Join(i.scratch, factsFile), text, 0o600)
}

func (i *invocation) takeFacts() {
	if i.facts != nil && len(i.facts) == 0 {
		text, _ := os.ReadFile(filepath.Join(i.scratch, factsFile))
		_ = json.Unmarshal(text, &i.facts) // the hosts that are missing are warned of
	}
}
