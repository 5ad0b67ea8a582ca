package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"opera/cmd/opera/view"
	"opera/internal/diag"
	"opera/workflow"
)

// A wording puts the remedies of one error into the command line's words.
type wording struct {
	*app
	cmd     *cobra.Command
	failure *workflow.Error
}

func (a *app) wording(cmd *cobra.Command, failure *workflow.Error) wording {
	return wording{app: a, cmd: cmd, failure: failure}
}

func (w wording) hint() string { return diag.Sentences(w.failure.Remedies, w.clause) }

// problems returns the error's problems, with flags in their remedies.
func (w wording) problems() []workflow.Problem {
	problems := slices.Clone(w.failure.Problems)
	for i, problem := range problems {
		if len(problem.Remedies) > 0 {
			problems[i].Remedy = w.clause(problem.Remedies[0])
		}
	}
	return problems
}

// clause words one remedy. Only a retry says "run `opera", which scripts look for.
func (w wording) clause(remedy diag.Remedy) string {
	nodes := view.ShellWord(strings.Join(remedy.Nodes, ","))
	switch remedy.Kind {
	case diag.Retry:
		return w.retryVerb() + " " + w.spell(remedy)
	case diag.Update:
		return "apply the changes with " + w.spell(remedy)
	case diag.Rollback:
		return "go back with " + w.spell(workflow.UpdateWith(&workflow.RollbackRequest{Revision: remedy.Revision}))
	case diag.Undeploy:
		return "take it down with " + w.command("undeploy")
	case diag.Deploy:
		return "start with " + w.command("deploy", "SERVICE")
	case diag.Forget:
		return w.forget(remedy.Nodes)
	case diag.AllowDelete:
		if nodes == "" || len(remedy.Nodes) > maxNamedInConsent {
			return w.option("allow-delete", "") + " to go ahead"
		}
		return w.option("allow-delete", "="+nodes) + " to go ahead"
	case diag.Rerun:
		return w.option("rerun", " "+nodes) + " to run its create again in place"
	case diag.Keep:
		return w.option("keep", " "+nodes) + " to accept the change and run nothing"
	case diag.Replace:
		return w.option("replace", " "+nodes) + " to delete it and create it anew"
	case diag.Force:
		return "add --force to go ahead without the question"
	case diag.Wait:
		if w.cmd.Flags().Lookup("wait") == nil {
			return "try again when that has ended"
		}
		return "add --wait to queue behind it"
	case diag.Replan:
		return "look at a new plan with " + w.command("plan")
	case diag.SeeStatus:
		return "see where it stands with " + w.command("status")
	case diag.SeeHistory:
		return w.command("history") + " lists those that are kept"
	case diag.Approve:
		return "another token accepts it with " + w.command("approve", remedy.Text)
	case diag.NameSource:
		return "name the service with " + w.command("update", "SERVICE")
	case diag.GiveInput:
		return fmt.Sprintf("give it with --input %s=VALUE, or in a file with --inputs", remedy.Text)
	case diag.GiveProfile:
		return "put the profile beside the service, or name its folder with --profile-path"
	case diag.Convert:
		return "turn it into YAML with " + w.command("convert", view.ShellWord(remedy.Text), "-o", "DIR")
	case diag.ReachWorkers:
		return "repeat the command with --temporal " + remedy.Text + " and the same OPERA_WORKER_KEY"
	case diag.Relocate:
		return w.option("relocate", "") + " to move it here for good"
	case diag.CleanState:
		return "set it aside with " + w.command("deploy", "--clean-state")
	case diag.OtherState:
		return "choose another deployment with -p or --name"
	}
	return ""
}

// atCanary says what may follow a run that has stopped at a canary.
func (w wording) atCanary() string {
	return fmt.Sprintf("Go on with %s, or go back with %s.", w.command("promote"), w.command("rollback"))
}

// nextStep says how a change that has stopped is brought to an end.
func (w wording) nextStep(summary workflow.Summary) string {
	finish := "update"
	switch {
	case summary.Unfinished == "" || summary.Running != "":
		return ""
	case summary.Rollout != nil && summary.Rollout.State == workflow.AtCanary:
		return w.atCanary()
	case summary.Unfinished == workflow.Deploy:
		return fmt.Sprintf("Finish it with %s.", w.command("deploy", "--resume"))
	case summary.Unfinished == workflow.Rollback || summary.Unfinished == workflow.Undeploy:
		return fmt.Sprintf("Finish it with %s.", w.command(string(summary.Unfinished)))
	case summary.Applied == summary.Attempted:
		return fmt.Sprintf("Finish it with %s.", w.command(finish))
	case summary.LastRun != nil && summary.LastRun.Command == workflow.Promote:
		finish = "promote" // An update would read the files again.
	}
	return fmt.Sprintf("Finish it with %s, or go back with %s.", w.command(finish), w.command("rollback"))
}

// maxNamedInConsent keeps a suggested flag readable. The plan above it names them all.
const maxNamedInConsent = 8

func (w wording) retryVerb() string {
	var failures []workflow.Failure
	if w.failure.Report != nil {
		failures = w.failure.Report.Failures
	}
	// An operation that only lost its worker needs no mending.
	onlyInterrupted := len(failures) > 0 && !slices.ContainsFunc(failures, func(f workflow.Failure) bool { return f.Cause != "interrupted" })
	switch kind := w.failure.Kind; {
	case kind == diag.Interrupted || onlyInterrupted:
		return "go on with"
	case kind == diag.Failed:
		return "mend it and run"
	}
	return "finish it with"
}

func (w wording) forget(nodes []string) string {
	switch len(nodes) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("if %s is gone for good, drop it with %s", nodes[0], w.command("forget", view.ShellWord(nodes[0])))
	}
	return fmt.Sprintf("if any of %s is gone for good, drop it with %s", view.Few(nodes), w.command("forget", "NODE"))
}

// option proposes a flag for this command or, if it has no such flag, for an update.
func (w wording) option(name, value string) string {
	if w.cmd.Flags().Lookup(name) == nil {
		return "use " + w.spellWords([]string{"update", "--" + name + value}, diag.Remedy{Resend: true})
	}
	return "add --" + name + value
}

// command quotes a command line, with the flags that chose this deployment and its
// workers, since without them it would act on another.
func (w wording) command(words ...string) string {
	suggested, _, _ := w.cmd.Root().Find(words[:1])
	if target := w.targetFlags(); target != "" && suggested.Flags().Lookup("name") != nil {
		words = append(words, target)
	}
	words = append(words, w.repeated(suggested, func(flag string) bool { return strings.HasPrefix(flag, "temporal") })...)
	return "`opera " + strings.Join(words, " ") + "`"
}

// repeated spells those of the flags given now that are chosen, and that another command has.
func (w wording) repeated(other *cobra.Command, chosen func(flag string) bool) (words []string) {
	w.cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !chosen(flag.Name) || other.Flags().Lookup(flag.Name) == nil {
			return
		}
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+flag.Name+"="+view.ShellWord(value))
		}
	})
	return words
}

// spell quotes the command line of a remedy's request.
func (w wording) spell(remedy diag.Remedy) string {
	return w.spellWords(commandLine(remedy.Request), remedy)
}

// spellWords quotes a command line, with what a remedy says must be sent again.
func (w wording) spellWords(words []string, remedy diag.Remedy) string {
	suggested, _, _ := w.cmd.Root().Find(words[:1])
	var again []string
	if bytes.Contains(remedy.Request, []byte(`"saved_plan":`)) {
		again = append(again, "plan")
	}
	if remedy.Resend || w.serverURL() == "" {
		again = append(again, "offline")
	}
	if remedy.Resend {
		again = append(again, "inputs", "notification", "profile-path")
		words = slices.Insert(words, 1, w.serviceArgument(suggested)...)
	}
	line := w.command(append(words, w.repeated(suggested, func(flag string) bool { return slices.Contains(again, flag) })...)...)
	if remedy.Resend && w.cmd.Name() == "promote" {
		return line + " and the inputs that the canaries had"
	}
	if remedy.Resend && w.cmd.Flags().Changed("input") {
		return line + " and the same inputs" // They are not repeated, as they may be secret.
	}
	return line
}

// serviceArgument repeats the service that was named, unless it may hold a login.
func (w wording) serviceArgument(suggested *cobra.Command) []string {
	service := w.cmd.Flags().Arg(0)
	switch {
	case service == "" || !strings.HasSuffix(w.cmd.Use, "[SERVICE]") || !strings.HasSuffix(suggested.Use, "[SERVICE]"):
		return nil
	case strings.Contains(service, "://") && strings.ContainsAny(service, "@?"):
		return []string{"SERVICE"}
	}
	return []string{view.ShellWord(service)}
}

// arguments lists, for each command, the fields of its request that are no flags.
var arguments = map[string][]string{
	"rollback": {"revision"}, "scale": {"node", "count"}, "forget": {"node"}, "run": {"workflow", "node", "operation"}, "drift": {"target"},
}

// commandLine spells a request's JSON, in which each other field is the flag of its name.
func commandLine(request json.RawMessage) []string {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(request))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // opera wrote it.
	take := func(name string) (values []string) {
		list, isList := fields[name].([]any)
		if !isList && fields[name] != nil {
			list = []any{fields[name]}
		}
		for _, value := range list {
			values = append(values, view.ShellWord(fmt.Sprint(value)))
		}
		delete(fields, name)
		return values
	}
	words := []string{strings.Join(take("command"), "")}
	for _, name := range arguments[words[0]] {
		words = append(words, take(name)...)
	}
	delete(fields, "saved_plan") // The flag names the plan's file, which is repeated as it was given.
	if fields["mode"] == string(workflow.ModeUpdate) {
		delete(fields, "mode")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		flag := "--" + strings.ReplaceAll(name, "_", "-")
		switch {
		case fields[name] == true:
			words = append(words, flag)
		case name == "allow_delete":
			words = append(words, flag+"="+strings.Join(take(name), ","))
		default:
			words = append(words, flag, strings.Join(take(name), ","))
		}
	}
	return words
}
