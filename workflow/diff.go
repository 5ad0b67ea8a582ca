package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"opera/executor"
	"opera/internal/addr"
	"opera/state"
	"opera/workflow/plan"
	"opera/workflow/record"
	"opera/workflow/report"
	"opera/workflow/run"
	"opera/workflow/secret"
)

// diff tries a plan's playbooks in check mode, each against its host as that is
// now. The command has no Writer, so nothing of this is stored.
func (c *command) diff(p *plan.Plan) ([]OperationDiff, error) {
	if err := c.checkPlace(); err != nil {
		return nil, err
	}
	previews, foresight := c.previewsOf(p)
	outcome, err := c.execute(previews, run.Options{Foresight: foresight})
	if err != nil {
		return nil, err
	}
	// One playbook may show a secret that only another has returned.
	for _, checked := range outcome.Checked {
		c.Records.Secrets.Learn("", false, map[string]any(checked.Outputs))
	}
	slices.SortStableFunc(outcome.Checked, func(a, b run.Checked) int { return cmp.Compare(a.Order, b.Order) })
	var diffs []OperationDiff
	for _, checked := range outcome.Checked {
		diffs = append(diffs, c.showDiff(checked))
	}
	for _, change := range p.Changes {
		if change.Action == plan.Undecided {
			diffs = append(diffs, OperationDiff{
				Node: c.Names.ID(change.Node), Name: c.Names.Name(change.Node), NotRun: "it waits for the choice of rerun, keep or replace",
				Operation: c.Names.Title(addr.Operation{Entity: change.Node.Entity(), Name: record.Create}, change.Node),
			})
		}
	}
	return diffs, c.Records.Err()
}

// previewsOf returns a plan with a task for each node, which previews its operations in p.
func (c *command) previewsOf(p *plan.Plan) (*plan.Plan, *record.Foresight) {
	remade := plan.Set{}
	for _, change := range p.Changes {
		remade[change.Node] = remade[change.Node] || change.Action == plan.Replace
	}
	previews, foresight := &plan.Plan{Scopes: p.Scopes, Wanted: p.Wanted}, c.Records.Foresee(p.Wanted, remade)
	type once struct {
		state.Key
		operation string
	}
	listed, tasks := map[once]bool{}, map[addr.Instance]int{}
	for i := range p.Tasks {
		for _, step := range p.Tasks[i].Steps {
			if c.Records.Find(step.Key) == nil {
				step.Retired = addr.Generation{} // it is yet to be retired
			}
			if !step.Runs() || step.Do != plan.Call && listed[once{step.Key, step.Operation}] {
				continue
			}
			recorded, spec := c.Records.Find(step.Key), p.Wanted.Get(step.Address)
			if spec != nil && spec.Call(step.Operation) != nil && !record.Undoes(step.Operation) {
				foresight.Add(spec.Call(step.Operation))
			} else if recorded == nil || recorded.Applied().Call(step.Operation) == nil {
				continue
			}
			listed[once{step.Key, step.Operation}] = true
			node := step.Subject(&p.Tasks[i])
			if _, begun := tasks[node]; !begun {
				tasks[node], previews.Tasks = len(previews.Tasks), append(previews.Tasks, plan.Task{Node: node, Order: len(previews.Tasks)})
			}
			task := &previews.Tasks[tasks[node]]
			task.Steps = append(task.Steps, plan.Step{Do: plan.Preview, Key: step.Key, Operation: step.Operation, Activity: step.Activity})
		}
	}
	return previews, foresight
}

func (c *command) showDiff(checked run.Checked) OperationDiff {
	secrets := &c.Records.Secrets
	shown := OperationDiff{Node: c.Names.ID(checked.Node), Name: checked.Name, Operation: checked.Title, Host: checked.Host, NotRun: checked.WhyNot}
	if checked.WhyNot != "" {
		return shown
	}
	hasRotated := c.Records.MayHoldEarlierSecret(checked.Node)
	for _, diff := range checked.Diffs {
		if hasRotated {
			diff.Text = secret.WithoutRemoved(diff.Text)
		}
		shown.Changes = append(shown.Changes, report.TaskDiff{
			Task: secrets.Text(diff.Task.Name), Where: checked.Where(diff.Task), Host: secrets.Text(diff.Host),
			Path: secrets.Text(diff.Path), Diff: secrets.Diff(diff.Text), Withheld: diff.Withheld,
		})
	}
	for _, doubt := range doubts(checked) {
		shown.Incomplete = append(shown.Incomplete, secrets.Text(doubt))
	}
	return shown
}

// doubts says what check mode could not find out about an operation.
func doubts(checked run.Checked) (all []string) {
	for _, task := range checked.Unchecked {
		all = append(all, aboutTask(checked, task)+" cannot run in check mode")
	}
	if checked.Failure != nil {
		all = append(all, checked.Title+" failed in check mode: "+checked.Failure.Message)
	}
	return all
}

func aboutTask(checked run.Checked, task executor.Task) string {
	if task.Host != "" {
		checked.Title += " on " + task.Host
	}
	if where := checked.Where(task); where != "" {
		return fmt.Sprintf("%s: task %q (%s)", checked.Title, task.Name, where)
	}
	return fmt.Sprintf("%s: task %q", checked.Title, task.Name)
}
