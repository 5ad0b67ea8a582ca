package api

import (
	"encoding/json"
	"fmt"

	"opera/internal/diag"
	"opera/workflow"
)

// Hint puts remedies into words for a caller of the API.
func Hint(remedies []diag.Remedy) string { return diag.Sentences(remedies, clause) }

func clause(remedy diag.Remedy) string {
	nodes, _ := json.Marshal(remedy.Nodes) // Strings cannot fail.
	again := ""
	if remedy.Resend {
		again = " with the same source and inputs"
	}
	switch remedy.Kind {
	case diag.Retry:
		return fmt.Sprintf("finish it by sending %s%s, once any cause is mended", remedy.Request, again)
	case diag.Update:
		return fmt.Sprintf("apply the changes by sending %s%s", remedy.Request, again)
	case diag.Rollback:
		return "go back by sending " + string(workflow.EncodeRequest(&workflow.RollbackRequest{Revision: remedy.Revision}))
	case diag.Undeploy:
		return "take it down by sending " + string(workflow.EncodeRequest(&workflow.UndeployRequest{}))
	case diag.Deploy:
		return "deploy a service first"
	case diag.Forget:
		return fmt.Sprintf(`drop what is gone for good of %s with the command "forget"`, nodes)
	case diag.AllowDelete:
		return fmt.Sprintf(`ask again with the plan's ID as "approved", or with "allow_delete": %s`, nodes)
	case diag.Rerun, diag.Keep, diag.Replace:
		return fmt.Sprintf("ask again with %q: %s", remedy.Kind, nodes)
	case diag.Force:
		return `ask again with "force" to go ahead`
	case diag.Wait:
		return `try again when that has ended, or queue behind it without "only_if_idle"`
	case diag.Replan:
		return "make a new plan"
	case diag.SeeStatus:
		return "see the deployment's status"
	case diag.SeeHistory:
		return "see the history for those that are kept"
	case diag.Approve:
		return fmt.Sprintf("another token accepts it by a POST to the deployment's approvals/%s/approve", remedy.Text)
	case diag.NameSource:
		return "update it with a source"
	case diag.GiveInput:
		return fmt.Sprintf(`give %q a value among the "inputs"`, remedy.Text)
	case diag.GiveProfile:
		return "put the profile beside the service"
	case diag.Convert:
		return "convert it to YAML first"
	case diag.ReachWorkers:
		return "start the daemon with the same Temporal server, " + remedy.Text + ", and worker key"
	case diag.Relocate:
		return `ask again with "relocate" to move it to the daemon's machine for good`
	case diag.CleanState:
		return `set it aside by a deploy with "clean_state"`
	case diag.OtherState:
		return "choose another deployment"
	}
	return ""
}
